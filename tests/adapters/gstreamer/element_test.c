// SPDX-License-Identifier: MIT
/* usage: element_test COLOURS_MODEL [YOLO_MODEL]. A harness lets a test control each step. */
#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#include "support/test.h"

#define PATIENCE (120 * GST_SECOND)
#define GREY_CAPS "video/x-raw,format=GRAY8,width=16,height=16,framerate=30/1"
#define GREY_BYTES 256

static const char *model, *detector_model;

struct pipeline {
	GstHarness *harness;
	GstBus *bus;
	GAsyncQueue *arrivals; /* one entry for each frame that reached the gate */
	gulong gate;
};

static struct pipeline pipeline_create(const char *properties)
{
	g_autofree char *text = g_strdup_printf("neutroninfer name=infer model=%s device=sim %s",
						model, properties);
	g_autoptr(GstElement) element = gst_object_ref_sink(gst_parse_launch(text, NULL));
	struct pipeline pipeline = { .bus = gst_bus_new(), .arrivals = g_async_queue_new() };

	gst_element_set_bus(element, pipeline.bus);
	pipeline.harness = gst_harness_new_with_element(element, "sink", "src");
	gst_harness_set_src_caps_str(pipeline.harness, GREY_CAPS);
	return pipeline;
}

static void pipeline_destroy(struct pipeline *pipeline)
{
	gst_harness_teardown(pipeline->harness);
	gst_bus_set_flushing(pipeline->bus, TRUE);
	gst_object_unref(pipeline->bus);
	g_async_queue_unref(pipeline->arrivals);
}

static GstBuffer *filled(size_t bytes, int level)
{
	GstBuffer *buffer = gst_buffer_new_allocate(NULL, bytes, NULL);

	gst_buffer_memset(buffer, 0, level, bytes);
	GST_BUFFER_PTS(buffer) = level * GST_SECOND;
	return buffer;
}

static GstFlowReturn push_grey(struct pipeline *pipeline, int level)
{
	return gst_harness_push(pipeline->harness, filled(GREY_BYTES, level));
}

/* The next result and the next frame are those of a frame that filled() made with @level. */
static guint64 expect_frame(struct pipeline *pipeline, int level)
{
	g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
		pipeline->bus, PATIENCE, GST_MESSAGE_ELEMENT | GST_MESSAGE_ERROR);
	const GstStructure *result = gst_message_get_structure(message), *best;
	g_autoptr(GstBuffer) buffer = NULL;
	guint64 timestamp, dropped;
	double score;

	assert_string_equal(gst_structure_get_name(result), "neutron-result");
	best = gst_value_get_structure(
		gst_value_array_get_value(gst_structure_get_value(result, "classes"), 0));
	assert_true(gst_structure_get_double(best, "score", &score));
	assert_int_equal((int)score, level);
	assert_true(gst_structure_get_uint64(result, "timestamp", &timestamp));
	assert_int_equal(timestamp, level * GST_SECOND);
	assert_true(gst_structure_get_uint64(result, "dropped", &dropped));

	buffer = gst_harness_pull(pipeline->harness);
	assert_int_equal(GST_BUFFER_PTS(buffer), timestamp);
	return dropped;
}

static void expect_error(struct pipeline *pipeline, const char *cause)
{
	g_autoptr(GstMessage) message =
		gst_bus_timed_pop_filtered(pipeline->bus, PATIENCE, GST_MESSAGE_ERROR);
	g_autoptr(GError) error = NULL;

	assert_non_null(message);
	gst_message_parse_error(message, &error, NULL);
	if (!strstr(error->message, cause))
		fail_msg("\"%s\" lacks \"%s\"", error->message, cause);
}

static GstPadProbeReturn note_arrival(GstPad *pad, GstPadProbeInfo *info, void *arrivals)
{
	g_async_queue_push(arrivals, pad);
	return GST_PAD_PROBE_OK;
}

static GstPad *source_pad(const struct pipeline *pipeline)
{
	return pipeline->harness->element->srcpads->data;
}

/* Stop the frame of level 1 on its way out, and fill both slots behind it. */
static void fill_slots(struct pipeline *pipeline)
{
	pipeline->gate = gst_pad_add_probe(source_pad(pipeline),
					   GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER,
					   note_arrival, pipeline->arrivals, NULL);
	assert_int_equal(push_grey(pipeline, 1), GST_FLOW_OK);
	g_async_queue_pop(pipeline->arrivals);
	assert_int_equal(push_grey(pipeline, 2), GST_FLOW_OK);
	assert_int_equal(push_grey(pipeline, 3), GST_FLOW_OK);
}

static void a_frame_comes_out_untouched_before_the_next_goes_in(void **state)
{
	struct pipeline pipeline = pipeline_create("");
	g_autoptr(GstBuffer) frame = filled(GREY_BYTES, 7);
	g_autoptr(GstBuffer) passed =
		gst_harness_push_and_pull(pipeline.harness, gst_buffer_ref(frame));

	assert_ptr_equal(gst_buffer_peek_memory(passed, 0), gst_buffer_peek_memory(frame, 0));
	pipeline_destroy(&pipeline);
}

static void every_frame_is_out_before_eos(void **state)
{
	struct pipeline pipeline = pipeline_create("frames-in-flight=4");

	for (int level = 0; level < 100; level++)
		assert_int_equal(push_grey(&pipeline, level), GST_FLOW_OK);
	assert_true(gst_harness_push_event(pipeline.harness, gst_event_new_eos()));
	assert_int_equal(gst_harness_buffers_received(pipeline.harness), 100);
	for (int level = 0; level < 100; level++)
		assert_int_equal(expect_frame(&pipeline, level), 0);
	pipeline_destroy(&pipeline);
}

static void frames_that_find_no_slot_are_dropped_on_request(void **state)
{
	struct pipeline pipeline = pipeline_create("drop=true");

	fill_slots(&pipeline);
	assert_int_equal(push_grey(&pipeline, 4), GST_FLOW_OK);
	gst_pad_remove_probe(source_pad(&pipeline), pipeline.gate);
	for (int level = 1; level <= 3; level++)
		expect_frame(&pipeline, level);
	assert_int_equal(push_grey(&pipeline, 5), GST_FLOW_OK);
	assert_int_equal(expect_frame(&pipeline, 5), 1);
	pipeline_destroy(&pipeline);
}

static void *push_fourth(void *pipeline)
{
	return GINT_TO_POINTER(push_grey(pipeline, 4));
}

static void a_flush_frees_a_waiting_source_and_discards_the_frames(void **state)
{
	struct pipeline pipeline = pipeline_create("");
	GstSegment segment;
	GThread *source;

	fill_slots(&pipeline);
	source = g_thread_new("source", push_fourth, &pipeline);
	assert_true(gst_harness_push_event(pipeline.harness, gst_event_new_flush_start()));
	assert_int_equal(GPOINTER_TO_INT(g_thread_join(source)), GST_FLOW_FLUSHING);
	gst_pad_remove_probe(source_pad(&pipeline), pipeline.gate);
	assert_true(gst_harness_push_event(pipeline.harness, gst_event_new_flush_stop(TRUE)));
	gst_segment_init(&segment, GST_FORMAT_TIME);
	assert_true(gst_harness_push_event(pipeline.harness, gst_event_new_segment(&segment)));

	gst_message_unref(gst_bus_pop_filtered(pipeline.bus, GST_MESSAGE_ELEMENT));
	assert_int_equal(push_grey(&pipeline, 9), GST_FLOW_OK);
	expect_frame(&pipeline, 9);
	pipeline_destroy(&pipeline);
}

static void it_stops_with_frames_in_flight_and_starts_again(void **state)
{
	struct pipeline pipeline = pipeline_create("");
	GThread *source;

	fill_slots(&pipeline);
	source = g_thread_new("source", push_fourth, &pipeline);
	gst_element_set_state(pipeline.harness->element, GST_STATE_READY);
	assert_int_equal(GPOINTER_TO_INT(g_thread_join(source)), GST_FLOW_FLUSHING);
	gst_pad_remove_probe(source_pad(&pipeline), pipeline.gate);
	gst_message_unref(gst_bus_pop_filtered(pipeline.bus, GST_MESSAGE_ELEMENT));

	gst_harness_play(pipeline.harness);
	gst_harness_push_event(pipeline.harness, gst_event_new_stream_start("again"));
	gst_harness_set_src_caps_str(pipeline.harness, GREY_CAPS);
	assert_int_equal(push_grey(&pipeline, 9), GST_FLOW_OK);
	expect_frame(&pipeline, 9);
	pipeline_destroy(&pipeline);
}

static void the_caps_change_with_frames_in_flight(void **state)
{
	struct pipeline pipeline = pipeline_create("");

	for (int level = 0; level < 20; level += 2) {
		gst_harness_set_src_caps_str(pipeline.harness, GREY_CAPS);
		assert_int_equal(push_grey(&pipeline, level), GST_FLOW_OK);
		gst_harness_set_src_caps_str(
			pipeline.harness,
			"video/x-raw,format=BGRx,width=33,height=5,framerate=30/1");
		assert_int_equal(gst_harness_push(pipeline.harness, filled(660, level + 1)),
				 GST_FLOW_OK);
	}
	for (int level = 0; level < 20; level++)
		expect_frame(&pipeline, level);
	pipeline_destroy(&pipeline);
}

static void padding_and_what_a_crop_leaves_out_are_not_seen(void **state)
{
	const gsize offsets[GST_VIDEO_MAX_PLANES] = { 100 };
	const gint strides[GST_VIDEO_MAX_PLANES] = { 40 };
	struct pipeline pipeline = pipeline_create("");
	GstBuffer *buffer = filled(740, 255);
	GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);

	gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8,
				       16, 16, 1, (gsize *)offsets, (gint *)strides);
	crop->x = 2;
	crop->y = 4;
	crop->width = crop->height = 8;
	for (size_t row = 4; row < 12; row++)
		gst_buffer_memset(buffer, 100 + row * 40 + 2, 50, 8);
	GST_BUFFER_PTS(buffer) = 50 * GST_SECOND;
	assert_int_equal(gst_harness_push(pipeline.harness, buffer), GST_FLOW_OK);
	expect_frame(&pipeline, 50);
	pipeline_destroy(&pipeline);
}

static void a_short_buffer_is_an_error(void **state)
{
	struct pipeline pipeline = pipeline_create("");

	assert_int_equal(gst_harness_push(pipeline.harness, filled(100, 1)), GST_FLOW_ERROR);
	expect_error(&pipeline, "100 bytes");
	pipeline_destroy(&pipeline);
}

static void the_pipeline_learns_how_long_frames_take(void **state)
{
	struct pipeline pipeline = pipeline_create("");

	assert_int_equal(gst_harness_query_latency(pipeline.harness), 0);
	for (int level = 0; level < 2; level++) {
		assert_int_equal(push_grey(&pipeline, level), GST_FLOW_OK);
		expect_frame(&pipeline, level);
	}
	assert_true(gst_harness_query_latency(pipeline.harness) > 0);
	pipeline_destroy(&pipeline);
}

/* She is in the middle of the picture. */
static GstBuffer *detect_skier(void)
{
	size_t bytes;
	void *pixels = read_corpus_file("inputs/skigirl_320x320.rgb", &bytes);
	g_autofree char *properties = g_strdup_printf("model=%s detect=true", detector_model);
	struct pipeline pipeline = pipeline_create(properties);
	GstBuffer *buffer;

	gst_harness_set_src_caps_str(pipeline.harness,
				     "video/x-raw,format=RGB,width=320,height=320,framerate=30/1");
	buffer = gst_harness_push_and_pull(pipeline.harness, gst_buffer_new_wrapped(pixels, bytes));
	pipeline_destroy(&pipeline);
	return buffer;
}

static const GstVideoRegionOfInterestMeta *first_person(GstBuffer *buffer)
{
	const GstVideoRegionOfInterestMeta *region;
	void *position = NULL;

	do {
		region = (void *)gst_buffer_iterate_meta_filtered(
			buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
		assert_non_null(region);
	} while (region->roi_type != g_quark_from_string("0"));
	return region;
}

static void a_frame_carries_its_boxes_as_regions(void **state)
{
	g_autoptr(GstBuffer) buffer = detect_skier();
	const GstVideoRegionOfInterestMeta *person = first_person(buffer);

	assert_in_range(160, person->x, person->x + person->w);
	assert_in_range(160, person->y, person->y + person->h);
	assert_in_range(person->w, 20, 250);
}

static void a_frame_carries_analytics_metadata(void **state)
{
#ifdef HAVE_GST_ANALYTICS
	struct pipeline pipeline = pipeline_create("");
	GstBuffer *buffer = gst_harness_push_and_pull(pipeline.harness, filled(GREY_BYTES, 7));
	const GstVideoRegionOfInterestMeta *person;
	GstAnalyticsMtd entry;
	int x, y, width, height;
	float score;

	assert_true(gst_analytics_relation_meta_get_cls_mtd(
		gst_buffer_get_analytics_relation_meta(buffer), 0, &entry));
	assert_int_equal(gst_analytics_cls_mtd_get_length(&entry), 3);
	assert_int_equal((int)gst_analytics_cls_mtd_get_level(&entry, 0), 7);
	gst_buffer_unref(buffer);
	pipeline_destroy(&pipeline);

	buffer = detect_skier();
	person = first_person(buffer);
	assert_true(gst_analytics_relation_meta_get_od_mtd(
		gst_buffer_get_analytics_relation_meta(buffer), 0, &entry));
	assert_true(gst_analytics_od_mtd_get_location(&entry, &x, &y, &width, &height, &score));
	assert_memory_equal(((int[]){ x, y, width, height }),
			    ((guint[]){ person->x, person->y, person->w, person->h }),
			    4 * sizeof(int));
	assert_true(score > 0.5F);
	gst_buffer_unref(buffer);
#else
	skip();
#endif
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_comes_out_untouched_before_the_next_goes_in),
		cmocka_unit_test(every_frame_is_out_before_eos),
		cmocka_unit_test(frames_that_find_no_slot_are_dropped_on_request),
		cmocka_unit_test(a_flush_frees_a_waiting_source_and_discards_the_frames),
		cmocka_unit_test(it_stops_with_frames_in_flight_and_starts_again),
		cmocka_unit_test(the_caps_change_with_frames_in_flight),
		cmocka_unit_test(padding_and_what_a_crop_leaves_out_are_not_seen),
		cmocka_unit_test(a_short_buffer_is_an_error),
		cmocka_unit_test(the_pipeline_learns_how_long_frames_take),
		cmocka_unit_test(a_frame_carries_its_boxes_as_regions),
		cmocka_unit_test(a_frame_carries_analytics_metadata),
	};

	gst_init(&argc, &argv);
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	model = argv[1];
	detector_model = argv[2];
	return cmocka_run_group_tests(tests, NULL, NULL);
}

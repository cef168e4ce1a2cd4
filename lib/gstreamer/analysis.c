// SPDX-License-Identifier: MIT
#include "gstreamer/analysis.h"

#include <string.h>

#include "base/error.h"
#include "gstreamer/properties.h"

static int read_channels(const char *name, const char *text, float fallback, float values[3],
			 struct neutron_error *error)
{
	g_auto(GStrv) words = g_strsplit(text ?: "", ",", 0);
	unsigned int count = g_strv_length(words);
	bool valid = count <= 1 || count == 3;

	for (unsigned int i = 0; valid && i < 3; i++) {
		char *word = count ? g_strstrip(words[i % count]) : NULL, *end;

		values[i] = word ? (float)g_ascii_strtod(word, &end) : fallback;
		valid = !word || (*word && !*end);
	}
	if (valid)
		return 0;
	return failure(error, -EINVAL,
		       "%s takes one number, or three with commas between, not '%s'", name, text);
}

static int read_frame_options(struct analysis *analysis, const GValue *properties,
			      struct neutron_error *error)
{
	struct neutron_frame_options *options = &analysis->frame_options;
	const char *mean = g_value_get_string(&properties[PROP_MEAN]);
	const char *std = g_value_get_string(&properties[PROP_STD]);
	int fit = g_value_get_enum(&properties[PROP_RESIZE]), ret;

	if (fit == RESIZE_AUTO)
		fit = analysis->is_yolo ? NEUTRON_FIT_LETTERBOX : NEUTRON_FIT_STRETCH;
	options->size = sizeof(*options);
	options->fit = fit;
	options->flags = g_value_get_boolean(&properties[PROP_BGR]) ? NEUTRON_FRAME_BGR : 0;
	if (!mean && !std)
		return 0;
	ret = read_channels("mean", mean, 0, options->mean, error);
	return ret ?: read_channels("std", std, 1, options->std, error);
}

static int read_labels(struct analysis *analysis, const GValue *properties,
		       struct neutron_error *error)
{
	const char *path = g_value_get_string(&properties[PROP_LABELS]);
	g_autoptr(GMappedFile) file = NULL;
	g_autoptr(GString) message = NULL;
	g_autoptr(GError) cause = NULL;
	int ret;

	if (!path)
		return 0;
	file = g_mapped_file_new(path, FALSE, &cause);
	if (!file)
		return failure(error, -EIO, "labels: %s", cause->message);
	if (g_mapped_file_get_length(file) > LABELS_FILE_LIMIT)
		return failure(error, -EFBIG, "%s: a label file has at most %zu MiB", path,
			       LABELS_FILE_LIMIT >> 20);
	ret = labels_decode(&analysis->labels, (const uint8_t *)g_mapped_file_get_contents(file),
			    g_mapped_file_get_length(file), analysis->class_count,
			    g_value_get_enum(&properties[PROP_LABEL_FORMAT]), error);
	if (!ret)
		return 0;
	/* The remedy names neutronctl's option, which is a property here. */
	message = g_string_new(error->message);
	g_string_replace(message, "--label-format ", "label-format=", 0);
	return failure(error, ret, "%s: %s", path, message->str);
}

/* A detector is made here only to refuse a wrong model before the stream starts. */
static int prepare_detector(struct analysis *analysis, const struct neutron_runner_info *info,
			    const GValue *properties, struct neutron_error *error)
{
	struct neutron_detector_options options = {
		.size = sizeof(options),
		.units = g_value_get_enum(&properties[PROP_BOX_UNITS]),
		.classes = g_value_get_uint(&properties[PROP_CLASSES]),
		.max_detections = g_value_get_uint(&properties[PROP_MAX_DETECTIONS]),
		.threshold = g_value_get_float(&properties[PROP_THRESHOLD]),
		.iou = g_value_get_float(&properties[PROP_IOU]),
	};
	const char *head = g_value_get_string(&properties[PROP_HEAD]);
	struct neutron_detector *detector;
	int ret = neutron_head_from_name(&options.head, head ?: "auto", error);

	ret = ret   ?:
		      neutron_detector_create(&detector, info->inputs[0], info->outputs,
					      info->output_count, &options, error);
	if (ret)
		return ret;
	analysis->detector_options = options;
	analysis->detects = true;
	analysis->is_yolo = neutron_detector_get_info(detector)->head != NEUTRON_HEAD_SSD;
	analysis->class_count = neutron_detector_get_info(detector)->classes ?: LABELS_ANY_COUNT;
	neutron_detector_free(detector);
	return 0;
}

static int prepare_results(struct analysis *analysis, const GValue *properties,
			   struct neutron_error *error)
{
	const struct neutron_runner_info *info = neutron_runner_get_info(analysis->runner);

	if (info->input_count != 1)
		return failure(error, -ENOTSUP,
			       "the model has %u inputs, but the element can fill only one",
			       info->input_count);
	if (g_value_get_boolean(&properties[PROP_DETECT]))
		return prepare_detector(analysis, info, properties, error);
	if (g_value_get_boolean(&properties[PROP_DRAW]))
		return failure(error, -EINVAL, "draw needs boxes; set detect=true too");
	if (!info->output_count || !neutron_tensor_is_scores(info->outputs[0]))
		return failure(
			error, -ENOTSUP,
			"the model's first output is no list of classes; for a detector, set detect=true");
	analysis->class_count = 1;
	for (uint32_t i = 0; i < info->outputs[0]->rank; i++)
		analysis->class_count *= info->outputs[0]->shape[i];
	analysis->class_capacity = g_value_get_uint(&properties[PROP_TOP]);
	analysis->classes = g_new(struct neutron_class, analysis->class_capacity);
	return 0;
}

int analysis_open(struct analysis *analysis, const GValue *properties, struct neutron_error *error)
{
	const struct neutron_runner_options options = {
		.size = sizeof(options),
		.method = g_value_get_string(&properties[PROP_METHOD]),
		.inference_count = g_value_get_uint(&properties[PROP_FRAMES_IN_FLIGHT]),
		.timeout_ms = g_value_get_uint(&properties[PROP_TIMEOUT]),
	};
	const char *model = g_value_get_string(&properties[PROP_MODEL]);
	int ret;

	if (!model)
		return failure(error, -EINVAL, "there is no model; set model=FILE");
	ret = neutron_runner_open(model, g_value_get_string(&properties[PROP_DEVICE]), &options,
				  &analysis->runner, error);
	ret = ret ?: prepare_results(analysis, properties, error);
	ret = ret ?: read_frame_options(analysis, properties, error);
	ret = ret ?: read_labels(analysis, properties, error);
	while (!ret && analysis->slot_count < options.inference_count)
		ret = neutron_inference_create(analysis->runner,
					       &analysis->slots[analysis->slot_count++].inference,
					       error);
	return ret;
}

void analysis_close(struct analysis *analysis)
{
	for (unsigned int i = 0; i < analysis->slot_count; i++)
		neutron_inference_free(analysis->slots[i].inference);
	neutron_runner_free(analysis->runner);
	g_free(analysis->detections);
	g_free(analysis->classes);
	labels_free(&analysis->labels);
	memset(analysis, 0, sizeof(*analysis));
}

static int describe_frame(const GstVideoFrame *mapped, struct neutron_frame *frame,
			  struct neutron_error *error)
{
	const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(mapped->buffer);
	const GstVideoColorimetry *colors = &mapped->info.colorimetry;
	bool is_bt709 = colors->matrix == GST_VIDEO_COLOR_MATRIX_BT709 ||
			colors->matrix == GST_VIDEO_COLOR_MATRIX_SMPTE240M ||
			colors->matrix == GST_VIDEO_COLOR_MATRIX_BT2020;

	*frame = (struct neutron_frame){
		.size = sizeof(*frame),
		.width = GST_VIDEO_FRAME_WIDTH(mapped),
		.height = GST_VIDEO_FRAME_HEIGHT(mapped),
		.matrix = is_bt709 ? NEUTRON_MATRIX_BT709 : NEUTRON_MATRIX_BT601,
		.range = colors->range == GST_VIDEO_COLOR_RANGE_0_255 ? NEUTRON_RANGE_FULL :
									NEUTRON_RANGE_LIMITED,
	};
	if (crop)
		frame->crop =
			(struct neutron_rectangle){ crop->x, crop->y, crop->width, crop->height };
	for (unsigned int i = 0; i < GST_VIDEO_FRAME_N_PLANES(mapped); i++) {
		/* Without a video meta, one mapping holds all planes. */
		const GstMapInfo *map = &mapped->map[mapped->meta ? i : 0];
		const guint8 *data = GST_VIDEO_FRAME_PLANE_DATA(mapped, i);

		frame->planes[i] = (struct neutron_plane){
			.data = data,
			.bytes = map->size - MIN((size_t)(data - map->data), map->size),
			.stride = GST_VIDEO_FRAME_PLANE_STRIDE(mapped, i),
		};
	}
	return neutron_format_from_name(&frame->format, GST_VIDEO_INFO_NAME(&mapped->info), error);
}

int analysis_start(const struct analysis *analysis, struct slot *slot, const GstVideoInfo *video,
		   struct neutron_error *error)
{
	struct neutron_frame frame;
	GstVideoFrame mapped;
	int ret;

	if (!gst_video_frame_map(&mapped, video, slot->buffer, GST_MAP_READ))
		return failure(error, -EINVAL,
			       "a buffer of %zu bytes cannot be read as a %dx%d %s frame",
			       gst_buffer_get_size(slot->buffer), video->width, video->height,
			       GST_VIDEO_INFO_NAME(video));
	ret = describe_frame(&mapped, &frame, error);
	ret = ret   ?:
		      neutron_inference_set_frame(slot->inference, 0, &frame,
						  &analysis->frame_options, &slot->mapping, error);
	gst_video_frame_unmap(&mapped);
	return ret ?: neutron_inference_submit(slot->inference, error);
}

static int find_classes(struct analysis *analysis, const struct slot *slot,
			struct neutron_error *error)
{
	const struct neutron_tensor *tensor = neutron_runner_get_info(analysis->runner)->outputs[0];
	void *scores;
	int ret = neutron_inference_get_memory(slot->inference, NEUTRON_OUTPUT, 0, &scores, NULL,
					       error);

	if (!ret)
		analysis->result_count = neutron_best_classes(tensor, scores, analysis->classes,
							      analysis->class_capacity);
	return ret;
}

static int find_boxes(struct analysis *analysis, const struct slot *slot,
		      struct neutron_error *error)
{
	const struct neutron_detection *boxes;
	int ret = neutron_inference_get_detections(slot->inference, &analysis->detector_options,
						   &slot->mapping, &boxes, &analysis->result_count,
						   error);

	if (ret)
		return ret;
	/* The slot takes its next frame while these are being passed on. */
	g_free(analysis->detections);
	analysis->detections = g_memdup2(boxes, analysis->result_count * sizeof(*boxes));
	return 0;
}

int analysis_finish(struct analysis *analysis, const struct slot *slot, struct neutron_error *error)
{
	int ret = neutron_inference_wait(slot->inference, NEUTRON_WAIT_FOREVER, error);

	return ret ?: (analysis->detects ? find_boxes : find_classes)(analysis, slot, error);
}

// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include <neutron/results.h>

#include "base/element.h"
#include "base/util.h"
#include "frame/tensors.h"
#include "support/random.h"
#include "support/test.h"

/* An input of 64x32 has 32 + 8 + 2 cells. */
#define INPUT TENSOR(INT8, 1, 32, 64, 3)
#define CELLS 42

typedef struct neutron_detector_options options;

static struct neutron_error error;

static int create(struct neutron_detector **detector, struct neutron_tensor input,
		  const struct neutron_tensor *outputs, uint32_t count, options chosen)
{
	const struct neutron_tensor *pointers[4];

	for (uint32_t i = 0; i < count; i++)
		pointers[i] = &outputs[i];
	chosen.size = sizeof(chosen);
	return neutron_detector_create(detector, &input, pointers, count, &chosen, &error);
}

static void assert_detections(struct neutron_detector *detector, const void *const *outputs,
			      const struct neutron_mapping *mapping,
			      const struct neutron_detection *expected, size_t expected_count)
{
	const struct neutron_detection *found;
	size_t count;

	neutron_detector_run(detector, outputs, mapping, &found, &count);
	assert_int_equal(count, expected_count);
	for (size_t i = 0; i < MIN(count, expected_count); i++) {
		assert_int_equal(found[i].class_index, expected[i].class_index);
		assert_int_equal(found[i].anchor, expected[i].anchor);
		assert_float_equal(found[i].score, expected[i].score, 1e-6);
		assert_float_equal(found[i].x0, expected[i].x0, 1e-3);
		assert_float_equal(found[i].y0, expected[i].y0, 1e-3);
		assert_float_equal(found[i].x1, expected[i].x1, 1e-3);
		assert_float_equal(found[i].y1, expected[i].y1, 1e-3);
	}
}

/* Centre, size and three scores, in 64ths, so that every type holds them exactly. */
static const struct {
	size_t anchor;
	double values[7];
} objects[] = {
	{ 3, { 16, 32, 16, 16, 0, 48, 40 } }, /* kept, as class 1 */
	{ 4, { 17, 32, 16, 16, 0, 40, 0 } }, /* hidden by that */
	{ 5, { 17, 32, 16, 16, 32, 0, 32 } }, /* the same box in another class, of which 0 wins */
	{ 9, { 48, 32, 8, 8, 16, 0, 0 } }, /* on the threshold */
	{ 20, { 30, 2, 8, 4, 0, 0, 60 } }, /* wholly in the letterbox's border */
	{ CELLS - 1, { 60, 32, 16, 8, 0, 0, 56 } }, /* sticks out on the right */
};

/* YOLOv5 gets an objectness of a half and doubled scores, whose products are the same. */
static void *make_yolo_output(struct neutron_tensor *tensor, enum neutron_type type, bool v5,
			      bool anchor_rows, bool pixels)
{
	int32_t anchors = v5 ? 3 * CELLS : CELLS, values = 7 + v5;
	void *data;

	*tensor = make_tensor(type, anchor_rows ? (const int32_t[]){ 1, anchors, values, -1 } :
						  (const int32_t[]){ 1, values, anchors, -1 });
	tensor->scale = type == NEUTRON_TYPE_FLOAT32 ? 0 : 1.0f / 64;
	tensor->zero_point = type == NEUTRON_TYPE_INT8	? -100 :
			     type == NEUTRON_TYPE_UINT8 ? 110 :
							  0;
	data = malloc(tensor->bytes);
	for (int32_t i = 0; i < anchors * values; i++)
		element_store(type, data, i, tensor->zero_point);

	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		for (int v = 0; v < values; v++) {
			double value = v < 4 || !v5 ? objects[i].values[v] :
				       v == 4	    ? 32 :
						      2 * objects[i].values[v - 1];

			value *= pixels && v < 4 ? v % 2 ? 32 : 64 : 1;
			assert_true(element_store(
				type, data,
				anchor_rows ? objects[i].anchor * values + v :
					      (size_t)v * anchors + objects[i].anchor,
				tensor->scale > 0 ? value + tensor->zero_point : value / 64));
		}
	}
	return data;
}

static void yolo_heads_of_every_form_give_the_same_boxes(void **state)
{
	const enum neutron_type types[] = { NEUTRON_TYPE_INT8, NEUTRON_TYPE_UINT8,
					    NEUTRON_TYPE_INT16, NEUTRON_TYPE_FLOAT32 };
	const struct neutron_mapping letterbox = { 10, 10, 0, -40, { 0, 0, 640, 240 } };
	const struct neutron_detection expected[] = {
		{ 2, CELLS - 1, 0.875f, 520, 100, 640, 140 },
		{ 1, 3, 0.75f, 80, 80, 240, 160 },
		{ 0, 5, 0.5f, 90, 80, 250, 160 },
	};

	for (int round = 0; round < 32; round++) {
		bool v5 = round & 4, pixels = round & 16 && round % 4 >= 2;
		struct neutron_detector *detector;
		struct neutron_tensor output;
		void *data = make_yolo_output(&output, types[round % 4], v5, round & 8, pixels);

		assert_ok(create(&detector, INPUT, &output, 1, (options){ 0 }), &error);
		assert_int_equal(neutron_detector_get_info(detector)->head,
				 v5 ? NEUTRON_HEAD_YOLOV5 : NEUTRON_HEAD_YOLOV8);
		assert_int_equal(neutron_detector_get_info(detector)->classes, 3);
		for (int again = 0; again < 2; again++)
			assert_detections(detector, (const void *[]){ data }, &letterbox, expected,
					  3);
		neutron_detector_free(detector);
		free(data);
	}
}

static void boxes_and_scores_may_be_outputs_of_their_own(void **state)
{
	const struct neutron_detection expected[] = { { 2, 7, 0.75f, 12, 12, 28, 20 },
						      { 1, CELLS - 1, 0.5f, 39, 7, 41, 9 } };

	for (int round = 0; round < 8; round++) {
		bool box_rows = round & 1, score_rows = round & 2, first = round & 4;
		uint8_t boxes[4 * CELLS] = { 0 };
		int8_t scores[3 * CELLS] = { 0 };
		struct neutron_detector *detector;
		struct neutron_tensor outputs[2];
		const void *data[2];

		outputs[first] = box_rows ? TENSOR(UINT8, 1, CELLS, 4) : TENSOR(UINT8, 1, 4, CELLS);
		outputs[!first] =
			score_rows ? TENSOR(INT8, 1, CELLS, 3) : TENSOR(INT8, 1, 3, CELLS);
		outputs[first].scale = 2;
		outputs[!first].scale = 1.0f / 64;
		data[first] = boxes;
		data[!first] = scores;
		for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
			const struct neutron_detection *e = &expected[i];
			const float box[] = { (e->x0 + e->x1) / 2, (e->y0 + e->y1) / 2,
					      e->x1 - e->x0, e->y1 - e->y0 };
			size_t a = e->anchor, class = e->class_index;

			for (size_t v = 0; v < 4; v++)
				boxes[box_rows ? a * 4 + v : v * CELLS + a] = (uint8_t)(box[v] / 2);
			scores[score_rows ? a * 3 + class : class * CELLS + a] =
				(int8_t)(e->score * 64);
		}

		assert_refused(create(&detector, INPUT, outputs, 2, (options){ 0 }), -EINVAL,
			       &error, "option 'head' to yolov8");
		assert_ok(create(&detector, INPUT, outputs, 2,
				 (options){ .head = NEUTRON_HEAD_YOLOV8 }),
			  &error);
		assert_detections(detector, data, NULL, expected, 2);
		neutron_detector_free(detector);
	}
}

static size_t count_boxes(const struct neutron_tensor *output, const void *data, options chosen)
{
	const struct neutron_detection *found;
	struct neutron_detector *detector;
	size_t count;

	assert_ok(create(&detector, INPUT, output, 1, chosen), &error);
	neutron_detector_run(detector, &data, NULL, &found, &count);
	for (size_t i = 0; i < count; i++)
		assert_true(found[i].x0 >= 0 && found[i].x0 < found[i].x1 && found[i].x1 <= 64 &&
			    found[i].y0 >= 0 && found[i].y0 < found[i].y1 && found[i].y1 <= 32 &&
			    (!i || found[i].score <= found[i - 1].score));
	neutron_detector_free(detector);
	return count;
}

static void each_option_has_its_effect(void **state)
{
	struct neutron_tensor output;
	void *data = make_yolo_output(&output, NEUTRON_TYPE_INT8, false, false, false);

	assert_int_equal(count_boxes(&output, data, (options){ 0 }), 4);
	assert_int_equal(count_boxes(&output, data, (options){ .threshold = 0.249f }), 5);
	assert_int_equal(count_boxes(&output, data, (options){ .threshold = 0.875f }), 1);
	assert_int_equal(count_boxes(&output, data, (options){ .threshold = 1 }), 0);
	assert_int_equal(count_boxes(&output, data, (options){ .iou = 0.9f }), 5);
	assert_int_equal(count_boxes(&output, data, (options){ .max_detections = 2 }), 2);
	assert_int_equal(count_boxes(&output, data, (options){ .classes = 1 }), 1);
	free(data);

	/* Pixels that are read as fractions lie far outside. */
	data = make_yolo_output(&output, NEUTRON_TYPE_FLOAT32, false, false, true);
	assert_int_equal(count_boxes(&output, data, (options){ .units = NEUTRON_UNITS_PIXELS }), 4);
	assert_int_equal(count_boxes(&output, data, (options){ .units = NEUTRON_UNITS_FRACTIONS }),
			 0);
	free(data);
}

static void noise_gives_only_boxes_within_the_picture(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 300; round++) {
		struct neutron_tensor output = make_tensor(
			1 + round % NEUTRON_TYPE_BOOL,
			(const int32_t[]){ round % 3 ? 9 : 3 * CELLS, round % 3 ? CELLS : 9, -1 });
		void *data = malloc(output.bytes);

		output.scale = round % 7 ? 0.01f : 1e38f;
		output.zero_point = random_between(&seed, -300, 300);
		random_fill(&seed, data, output.bytes);
		count_boxes(&output, data, (options){ 0 });
		free(data);
	}
}

static void ssd_outputs_are_found_in_any_order(void **state)
{
	const float boxes[] = { 0.25f, 0.5f, 0.75f, 1.5f, 0.25f, 0.5f, 0.75f, 1, 0, 0, 1, 1 };
	const float classes[] = { 17, 17, 2 }, scores[] = { 0.9f, 0.5f, 0.4f }, count = 2;
	const struct neutron_tensor tensors[] = { TENSOR(FLOAT32, 1, 3, 4), TENSOR(FLOAT32, 1, 3),
						  TENSOR(FLOAT32, 1, 3), TENSOR(FLOAT32, 1) };
	const struct neutron_detection expected[] = { { 17, 0, 0.9f, 32, 8, 64, 24 },
						      { 17, 1, 0.5f, 32, 8, 64, 24 } };
	const void *data[] = { boxes, classes, scores, &count };
	const int orders[][4] = { { 0, 1, 2, 3 }, { 2, 0, 3, 1 }, { 3, 1, 2, 0 }, { 0, 2, 1, 3 } };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(orders); i++) {
		struct neutron_tensor outputs[4];
		struct neutron_detector *detector;
		const void *ordered[4];

		for (size_t j = 0; j < 4; j++) {
			outputs[j] = tensors[orders[i / 2][j]];
			ordered[j] = data[orders[i / 2][j]];
		}
		assert_ok(
			create(&detector, INPUT, outputs, 4, (options){ .iou = i % 2 ? 0.4f : 0 }),
			&error);
		assert_detections(detector, ordered, NULL, expected, i % 2 ? 1 : 2);
		neutron_detector_free(detector);
	}
}

static void assert_head(const struct neutron_tensor *outputs, uint32_t count, options chosen,
			struct neutron_detector_info expected)
{
	struct neutron_detector *detector;

	assert_ok(create(&detector, TENSOR(INT8, 1, 640, 640, 3), outputs, count, chosen), &error);
	assert_memory_equal(neutron_detector_get_info(detector), &expected, sizeof(expected));
	neutron_detector_free(detector);
}

#define OUTPUTS(...)                              \
	(struct neutron_tensor[]){ __VA_ARGS__ }, \
		ARRAY_SIZE(((struct neutron_tensor[]){ __VA_ARGS__ }))
#define HEAD(kind, classes, anchors) \
	((struct neutron_detector_info){ NEUTRON_HEAD_##kind, classes, anchors })

static void real_shapes_settle_the_head(void **state)
{
	const options none = { 0 };

	assert_head(OUTPUTS(TENSOR(INT8, 1, 84, 8400)), none, HEAD(YOLOV8, 80, 8400));
	assert_head(OUTPUTS(TENSOR(INT8, 1, 8400, 5)), none, HEAD(YOLOV8, 1, 8400));
	assert_head(OUTPUTS(TENSOR(INT8, 1, 85, 8500)), none, HEAD(YOLOV8, 81, 8500));
	assert_head(OUTPUTS(TENSOR(UINT8, 1, 25200, 85)), none, HEAD(YOLOV5, 80, 25200));
	assert_head(OUTPUTS(TENSOR(INT8, 1, 116, 8400), TENSOR(INT8, 1, 160, 160, 32)), none,
		    HEAD(YOLOV8, 80, 8400));
	assert_head(OUTPUTS(TENSOR(INT8, 1, 32, 160, 160), TENSOR(INT8, 1, 25200, 117)), none,
		    HEAD(YOLOV5, 80, 25200));
	assert_head(OUTPUTS(TENSOR(INT8, 1, 56, 8400)), (options){ .classes = 1 },
		    HEAD(YOLOV8, 1, 8400));
	assert_head(OUTPUTS(TENSOR(INT8, 1, 8400), TENSOR(INT8, 1, 8400, 4)),
		    (options){ .head = NEUTRON_HEAD_YOLOV8 }, HEAD(YOLOV8, 1, 8400));
	assert_head(OUTPUTS(TENSOR(INT8, 1, 1000, 85)), (options){ .head = NEUTRON_HEAD_YOLOV5 },
		    HEAD(YOLOV5, 80, 1000));
}

static void assert_no_head(const struct neutron_tensor *outputs, uint32_t count, options chosen,
			   int code, const char *cause)
{
	struct neutron_detector *detector;

	assert_refused(create(&detector, TENSOR(INT8, 1, 640, 640, 3), outputs, count, chosen),
		       code, &error, cause);
}

static void other_shapes_are_refused_with_the_option_to_set(void **state)
{
	const struct neutron_tensor yolo = TENSOR(INT8, 1, 84, 8400);
	const options none = { 0 };

	assert_no_head(OUTPUTS(TENSOR(INT8, 1, 1000, 85)), none, -EINVAL, "option 'head'");
	assert_no_head(OUTPUTS(TENSOR(INT8, 1, 8400, 85)), none, -EINVAL, "option 'head'");
	assert_no_head(OUTPUTS(TENSOR(INT8, 1, 2034, 91), TENSOR(INT8, 1, 2034, 4)), none, -ENOTSUP,
		       "2 outputs");
	assert_no_head(OUTPUTS(TENSOR(INT8, 1, 56, 8400)), none, -EINVAL, "option 'classes'");
	assert_no_head(OUTPUTS(TENSOR(INT8, 1, 1001)), none, -ENOTSUP, "1 output of 1x1001");
	assert_no_head(OUTPUTS(TENSOR(INT8, 1, 0, 8400)), none, -ENOTSUP, "cannot decode");
	assert_no_head(OUTPUTS(TENSOR(INT8, 1, 100, 80), TENSOR(INT8, 1, 100, 32)), none, -ENOTSUP,
		       "2 outputs");
	assert_no_head(OUTPUTS(TENSOR(INT8, 1, 25200, 5)), none, -EINVAL, "room for 0 classes");
	assert_no_head(OUTPUTS(TENSOR(INT8, 6, 1 << 21)), (options){ .head = NEUTRON_HEAD_YOLOV8 },
		       -ENOTSUP, "limit");
	assert_no_head(NULL, 0, none, -ENOTSUP, "0 outputs");
	assert_no_head(&yolo, 1, (options){ .head = NEUTRON_HEAD_SSD }, -ENOTSUP, "SSD has");
	assert_no_head(&yolo, 1, (options){ .classes = 81 }, -EINVAL, "room for 80");
	assert_no_head(&yolo, 1, (options){ .threshold = 25 }, -EINVAL, "from 0 to 1");
	assert_no_head(&yolo, 1, (options){ .iou = NAN }, -EINVAL, "from 0 to 1");
}

static void the_best_classes_come_first(void **state)
{
	const float scores[] = { NAN, 0.5f, -1, 2, 0.5f };
	const size_t order[] = { 3, 1, 4, 2, 0 };
	struct neutron_tensor floats = TENSOR(FLOAT32, 1, 5), bytes = TENSOR(INT8, 3, 1);
	struct neutron_tensor matrix = TENSOR(INT8, 2, 3), single = TENSOR(INT8, 1, 1);

	for (size_t count = 0; count <= 6; count++) {
		struct neutron_class *best = malloc(MAX(count * sizeof(*best), 1));

		assert_int_equal(neutron_best_classes(&floats, scores, best, count), MIN(count, 5));
		for (size_t i = 0; i < MIN(count, 5); i++)
			assert_int_equal(best[i].index, order[i]);
		bytes.scale = 0.5f;
		bytes.zero_point = -128;
		if (neutron_best_classes(&bytes, (int8_t[]){ -128, 127, -1 }, best, count))
			assert_true(best[0].index == 1 && best[0].score == 127.5);
		free(best);
	}
	assert_true(neutron_tensor_is_scores(&floats) && neutron_tensor_is_scores(&bytes));
	assert_false(neutron_tensor_is_scores(&matrix) || neutron_tensor_is_scores(&single));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(yolo_heads_of_every_form_give_the_same_boxes),
		cmocka_unit_test(boxes_and_scores_may_be_outputs_of_their_own),
		cmocka_unit_test(each_option_has_its_effect),
		cmocka_unit_test(noise_gives_only_boxes_within_the_picture),
		cmocka_unit_test(ssd_outputs_are_found_in_any_order),
		cmocka_unit_test(real_shapes_settle_the_head),
		cmocka_unit_test(other_shapes_are_refused_with_the_option_to_set),
		cmocka_unit_test(the_best_classes_come_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: MIT
/* Scores are searched as they are stored, so only the few boxes that pass are ever dequantised. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/options.h"
#include "base/util.h"
#include "frame/head.h"
#include "frame/simd.h"
#include "frame/suppress.h"

#define DEFAULT_THRESHOLD 0.25f
#define DEFAULT_IOU 0.45f
#define DEFAULT_MAX_DETECTIONS 300
/* A fraction may stick out of the picture, but not so far. */
#define LARGEST_FRACTION 4
#define NO_CANDIDATE UINT32_MAX

struct neutron_detector {
	const struct frame_simd *simd;
	struct neutron_detector_options options;
	struct neutron_image_shape input;
	struct head head;

	/* For 8-bit scores: the highest that fails the threshold, as an int8, unless all pass. */
	bool searches_bytes;
	uint8_t sign_flip;
	int8_t limit;

	size_t count;
	struct neutron_detection *candidates, *kept;
	/* Of each anchor, while scores are searched class by class. */
	uint32_t *candidate_of;
};

static int check_options(struct neutron_detector_options *options,
			 const struct neutron_detector_options *theirs, struct neutron_error *error)
{
	int ret = options_copy(options, sizeof(*options),
			       SIZE_THROUGH(struct neutron_detector_options, iou), theirs, error);

	if (ret)
		return ret;
	if ((unsigned int)options->head > NEUTRON_HEAD_SSD ||
	    (unsigned int)options->units > NEUTRON_UNITS_PIXELS)
		return failure(error, -EINVAL, "the head %d or the units %d are unknown",
			       options->head, options->units);
	if (!(options->threshold >= 0 && options->threshold <= 1 && options->iou >= 0 &&
	      options->iou <= 1))
		return failure(
			error, -EINVAL,
			"the threshold is %g and the iou is %g, but both must be from 0 to 1",
			options->threshold, options->iou);
	return 0;
}

static float real_at(const struct head_output *output, const void *const *outputs, size_t index)
{
	return (float)value_at(&output->values, outputs[output->index], index);
}

static void quantize_threshold(struct neutron_detector *d)
{
	const struct values *values = &d->head.scores.values;

	if (neutron_type_size(values->type) != 1)
		return;
	d->sign_flip = values->type == NEUTRON_TYPE_INT8 ? 0 : 0x80;
	for (int limit = INT8_MIN; limit <= INT8_MAX; limit++) {
		uint8_t byte = (uint8_t)limit ^ d->sign_flip;

		if ((float)value_at(values, &byte, 0) > d->options.threshold)
			break;
		d->searches_bytes = true;
		d->limit = (int8_t)limit;
	}
}

int neutron_detector_create(struct neutron_detector **detector, const struct neutron_tensor *input,
			    const struct neutron_tensor *const *outputs, uint32_t output_count,
			    const struct neutron_detector_options *options,
			    struct neutron_error *error)
{
	struct neutron_detector *d = calloc(1, sizeof(*d));
	struct neutron_detector_options *chosen;
	uint32_t anchors;
	int ret;

	if (!d)
		return out_of_memory(error);
	chosen = &d->options;
	ret = check_options(chosen, options, error);
	if (!ret)
		ret = neutron_tensor_get_image_shape(input, 0, &d->input, error);
	if (!ret)
		ret = head_find(&d->head, &d->input, outputs, output_count, chosen, error);
	if (ret)
		goto free_detector;

	anchors = d->head.info.anchors;
	chosen->max_detections = MIN(chosen->max_detections ?: DEFAULT_MAX_DETECTIONS, anchors);
	if (chosen->threshold == 0)
		chosen->threshold = DEFAULT_THRESHOLD;
	if (chosen->iou == 0)
		chosen->iou = d->head.info.head == NEUTRON_HEAD_SSD ? 1 : DEFAULT_IOU;
	d->simd = frame_best_simd();
	quantize_threshold(d);

	d->candidates = calloc(anchors, sizeof(*d->candidates));
	d->kept = calloc(chosen->max_detections, sizeof(*d->kept));
	d->candidate_of = calloc(anchors, sizeof(*d->candidate_of));
	if (!d->candidates || !d->kept || !d->candidate_of) {
		ret = out_of_memory(error);
		goto free_detector;
	}
	memset(d->candidate_of, 0xff, anchors * sizeof(*d->candidate_of));
	*detector = d;
	return 0;

free_detector:
	neutron_detector_free(d);
	return ret;
}

const struct neutron_detector_info *
neutron_detector_get_info(const struct neutron_detector *detector)
{
	return &detector->head.info;
}

/* The first element from @index to before @end that is above the threshold, or @end. */
static size_t next_above(const struct neutron_detector *d, const void *const *outputs, size_t index,
			 size_t end)
{
	const uint8_t *data = outputs[d->head.scores.index];
	float threshold = d->options.threshold;

	if (d->searches_bytes)
		return index +
		       d->simd->find_byte_above(data + index, end - index, d->sign_flip, d->limit);
	if (d->head.scores.values.type == NEUTRON_TYPE_FLOAT32)
		return index + d->simd->find_float_above(data + index * sizeof(float), end - index,
							 threshold);
	while (index < end && !(real_at(&d->head.scores, outputs, index) > threshold))
		index++;
	return index;
}

/* An anchor keeps its best class. Classes come in rising order, so the lower wins a tie. */
static void propose(struct neutron_detector *d, size_t anchor, size_t class_index, float score)
{
	uint32_t *slot = &d->candidate_of[anchor];

	if (!(score > (*slot == NO_CANDIDATE ? d->options.threshold : d->candidates[*slot].score)))
		return;
	if (*slot == NO_CANDIDATE)
		*slot = (uint32_t)d->count++;
	d->candidates[*slot] = (struct neutron_detection){ .class_index = (uint32_t)class_index,
							   .anchor = (uint32_t)anchor,
							   .score = score };
}

/* In YOLOv8's usual layout, all the scores are one run of memory. */
static void search_classes(struct neutron_detector *d, const void *const *outputs)
{
	const struct head *head = &d->head;
	size_t anchors = head->info.anchors, first = head->scores.first * anchors;
	size_t end = first + head->info.classes * anchors;

	for (size_t i = first; (i = next_above(d, outputs, i, end)) < end; i++)
		propose(d, i % anchors, (i - first) / anchors, real_at(&head->scores, outputs, i));
}

/* A class's score is at most 1, so an anchor whose objectness fails the threshold is passed over. */
static void search_anchors(struct neutron_detector *d, const void *const *outputs)
{
	const struct head *head = &d->head;
	size_t classes = head->info.classes, stride = head->scores.value_stride;

	for (size_t anchor = 0; anchor < head->info.anchors; anchor++) {
		size_t first = anchor * head->scores.anchor_stride + head->scores.first * stride;
		float objectness = 1;

		if (head->info.head == NEUTRON_HEAD_YOLOV5) {
			objectness = real_at(&head->scores, outputs, first - stride);
			if (!(objectness > d->options.threshold))
				continue;
		}
		for (size_t i = 0; i < classes; i++) {
			if (stride == 1)
				i = next_above(d, outputs, first + i, first + classes) - first;
			if (i < classes)
				propose(d, anchor, i,
					objectness * real_at(&head->scores, outputs,
							     first + i * stride));
		}
	}
}

static bool is_class(float value)
{
	return value >= 0 && value < 0x1p24f && value == floorf(value);
}

static void search_ssd(struct neutron_detector *d, const void *const *outputs)
{
	const struct head_output *scores = &d->head.scores, *classes = &d->head.classes;
	float count = real_at(&d->head.count, outputs, 0);
	size_t used = count > 0 ? (size_t)fminf(roundf(count), (float)d->head.info.anchors) : 0;
	bool as_usual = true, exchanged = true;

	/* Scores are at most 1 and classes are whole, which tells the two apart if they are exchanged. */
	for (size_t i = 0; i < used; i++) {
		float score = real_at(scores, outputs, i), class = real_at(classes, outputs, i);

		as_usual &= score <= 1 && is_class(class);
		exchanged &= class <= 1 && is_class(score);
	}
	if (exchanged && !as_usual) {
		scores = &d->head.classes;
		classes = &d->head.scores;
	}

	for (size_t i = 0; i < used; i++) {
		float class = roundf(real_at(classes, outputs, i));

		if (is_class(class))
			propose(d, i, (size_t) class, real_at(scores, outputs, i));
	}
}

/* Returns the largest of the four values that the box is stored as. */
static float read_box(const struct head *head, const void *const *outputs,
		      struct neutron_detection *box)
{
	bool is_ssd = head->info.head == NEUTRON_HEAD_SSD;
	size_t first = box->anchor * head->boxes.anchor_stride;
	float v[BOX_VALUES];

	for (size_t i = 0; i < BOX_VALUES; i++)
		v[i] = real_at(&head->boxes, outputs, first + i * head->boxes.value_stride);
	box->x0 = is_ssd ? v[1] : v[0] - v[2] / 2;
	box->y0 = is_ssd ? v[0] : v[1] - v[3] / 2;
	box->x1 = is_ssd ? v[3] : v[0] + v[2] / 2;
	box->y1 = is_ssd ? v[2] : v[1] + v[3] / 2;
	return isfinite(v[0] + v[1] + v[2] + v[3]) ? MAX(MAX(v[0], v[1]), MAX(v[2], v[3])) : 0;
}

static struct neutron_detection clip(struct neutron_detection box, struct neutron_rectangle to)
{
	box.x0 = MAX(box.x0, (float)to.x);
	box.y0 = MAX(box.y0, (float)to.y);
	box.x1 = MIN(box.x1, (float)(to.x + to.width));
	box.y1 = MIN(box.y1, (float)(to.y + to.height));
	return box;
}

/* Moves the candidates into the frame, and drops those that cover none of it. */
static void place_boxes(struct neutron_detector *d, const void *const *outputs,
			struct neutron_mapping m)
{
	size_t count = 0;
	float largest = 0;

	for (size_t i = 0; i < d->count; i++) {
		largest = fmaxf(largest, read_box(&d->head, outputs, &d->candidates[i]));
		d->candidate_of[d->candidates[i].anchor] = NO_CANDIDATE;
	}
	if (d->options.units ? d->options.units == NEUTRON_UNITS_FRACTIONS :
			       largest <= LARGEST_FRACTION) {
		m.scale_x *= (float)d->input.width;
		m.scale_y *= (float)d->input.height;
	}

	for (size_t i = 0; i < d->count; i++) {
		struct neutron_detection box = d->candidates[i], seen;

		box.x0 = box.x0 * m.scale_x + m.offset_x;
		box.x1 = box.x1 * m.scale_x + m.offset_x;
		box.y0 = box.y0 * m.scale_y + m.offset_y;
		box.y1 = box.y1 * m.scale_y + m.offset_y;
		seen = clip(box, m.visible);
		if (isfinite(box.x0 + box.x1 + box.y0 + box.y1 + box.score) && seen.x0 < seen.x1 &&
		    seen.y0 < seen.y1)
			d->candidates[count++] = box;
	}
	d->count = count;
}

void neutron_detector_run(struct neutron_detector *d, const void *const *outputs,
			  const struct neutron_mapping *mapping,
			  const struct neutron_detection **detections, size_t *count)
{
	struct neutron_mapping to_input = { 1, 1, 0, 0, { 0, 0, d->input.width, d->input.height } };

	mapping = mapping ?: &to_input;
	d->count = 0;
	if (d->head.info.head == NEUTRON_HEAD_SSD)
		search_ssd(d, outputs);
	else if (d->head.info.head == NEUTRON_HEAD_YOLOV8 && d->head.scores.anchor_stride == 1)
		search_classes(d, outputs);
	else
		search_anchors(d, outputs);
	place_boxes(d, outputs, *mapping);

	*count = suppress_boxes(d->kept, d->options.max_detections, d->candidates, d->count,
				d->options.iou);
	for (size_t i = 0; i < *count; i++)
		d->kept[i] = clip(d->kept[i], mapping->visible);
	*detections = d->kept;
}

void neutron_detector_free(struct neutron_detector *detector)
{
	if (!detector)
		return;
	free(detector->candidate_of);
	free(detector->kept);
	free(detector->candidates);
	free(detector);
}

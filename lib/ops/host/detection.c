// SPDX-License-Identifier: MIT
/* TFLite_Detection_PostProcess: decode an SSD's boxes, and keep the best that do not overlap. */
#include <math.h>

#include "ops/fixed_point.h"
#include "ops/host/classes.h"
#include "ops/host/numbers.h"
#include "ops/host/ranking.h"

enum {
	ENCODINGS,
	SCORES,
	ANCHORS
};
enum {
	OUT_BOXES,
	OUT_CLASSES,
	OUT_SCORES,
	OUT_COUNT
};

#define COORDINATES 4
/* Bounds the scratch memory. SSDs have a few thousand anchors, and EfficientDet 200,000. */
#define MAX_CANDIDATES (1u << 24)

struct box {
	float top, left, bottom, right;
};

struct detection {
	struct box box;
	float score;
	uint32_t anchor, label;
};

/* One run. The three arrays are in the scratch memory. */
struct detector {
	const struct op_call *call;
	const struct op_detection *options;
	size_t anchors, columns; /* of the scores, which may start with the background's */
	struct ranked *candidates;
	struct detection *chosen; /* by the latest suppression */
	struct detection *best; /* of all classes so far */
};

static int check_input(const struct op_tensor *input, struct neutron_error *error)
{
	return operand_is_float(input) ?
		       0 :
		       operand_check_8bit(input, "an input that is not float32", error);
}

static int check_shapes(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *encodings = &op->inputs[ENCODINGS], *scores = &op->inputs[SCORES];
	const struct op_tensor *anchors = &op->inputs[ANCHORS];
	const struct op_detection *options = &op->parameters.detection;
	uint64_t slots = (uint64_t)options->max_detections * options->max_classes_per_detection;

	if (encodings->rank != 3 || encodings->shape[0] != 1 || encodings->shape[2] < COORDINATES)
		return failure(error, -EINVAL, "the box encodings must be 1 x anchors x 4 or more");
	if (scores->rank != 3 || scores->shape[0] != 1 || scores->shape[1] != encodings->shape[1] ||
	    !options->class_count || (uint64_t)scores->shape[2] - options->class_count > 1)
		return failure(
			error, -EINVAL,
			"the scores must be 1 x anchors x classes, with or without a background class");
	if (anchors->rank != 2 || anchors->shape[0] != encodings->shape[1] ||
	    anchors->shape[1] != COORDINATES)
		return failure(error, -EINVAL, "there must be an anchor of 4 numbers for each box");
	if (op_elements(&op->outputs[OUT_CLASSES]) != slots ||
	    op_elements(&op->outputs[OUT_SCORES]) != slots ||
	    op_elements(&op->outputs[OUT_BOXES]) != COORDINATES * slots ||
	    op_elements(&op->outputs[OUT_COUNT]) != 1)
		return op_wrong_shape(error);
	if (MAX(MAX(anchors->shape[0], options->class_count), slots) > MAX_CANDIDATES)
		return failure(error, -ENOTSUP,
			       "it has more than %u anchors, classes or detections",
			       MAX_CANDIDATES);
	return 0;
}

static int check(const struct op *op, struct neutron_error *error)
{
	const struct op_detection *options = &op->parameters.detection;
	int ret = 0;

	for (uint32_t i = 0; !ret && i < op->input_count; i++)
		ret = check_input(&op->inputs[i], error);
	if (ret)
		return ret;
	for (uint32_t i = 0; i < op->output_count; i++)
		if (!operand_is_float(&op->outputs[i]))
			return failure(error, -ENOTSUP, "the outputs must be float32");

	if (!(options->iou_threshold > 0 && options->iou_threshold <= 1))
		return failure(error, -EINVAL,
			       "the overlap threshold must be above 0 and at most 1");
	if (options->use_regular_nms > 1)
		return op_wrong_flag(error);
	if (options->use_regular_nms && !options->detections_per_class)
		return failure(error, -EINVAL, "it allows no detection for each class");
	return check_shapes(op, error);
}

/* At worst, each score's box is compared with each detection. */
static uint64_t work(const struct op *op)
{
	return op_elements(&op->inputs[SCORES]);
}

static size_t candidate_count(const struct op *op)
{
	return MAX(op->inputs[ANCHORS].shape[0], op->parameters.detection.class_count);
}

static void measure(struct op_prepared *prepared)
{
	prepared->scratch_bytes =
		candidate_count(&prepared->op) * sizeof(struct ranked) +
		2 * sizeof(struct detection) * prepared->op.parameters.detection.max_detections;
}

static inline float real_at(const struct op_call *call, uint32_t input, size_t index)
{
	const struct op_tensor *tensor = &call->op->inputs[input];
	const uint8_t *data = op_input(call, input);

	if (operand_is_float(tensor))
		return load_float(data, index);
	return tensor->scale * (float)encoding_steps(encoding_of(tensor), data[index]);
}

static inline float score_at(const struct detector *detector, size_t anchor, size_t label)
{
	return real_at(detector->call, SCORES,
		       (anchor + 1) * detector->columns - detector->options->class_count + label);
}

/* Encodings and anchors both hold the centre's y and x, and then the height and the width. */
static struct box decode(const struct detector *detector, size_t anchor)
{
	const struct op_detection *options = detector->options;
	const struct op_call *call = detector->call;
	const float centre_scales[] = { options->y_scale, options->x_scale };
	const float size_scales[] = { options->h_scale, options->w_scale };
	size_t first = anchor * call->op->inputs[ENCODINGS].shape[2];
	float centre[2], half[2];

	for (size_t i = 0; i < 2; i++) {
		double size = real_at(call, ANCHORS, COORDINATES * anchor + 2 + i);
		double shift = (double)real_at(call, ENCODINGS, first + i) / centre_scales[i];
		double growth = (double)real_at(call, ENCODINGS, first + 2 + i) / size_scales[i];

		centre[i] =
			(float)(shift * size + real_at(call, ANCHORS, COORDINATES * anchor + i));
		half[i] = (float)(0.5 * exp(growth) * size);
	}
	return (struct box){ centre[0] - half[0], centre[1] - half[1], centre[0] + half[0],
			     centre[1] + half[1] };
}

static float area(struct box box)
{
	return (box.bottom - box.top) * (box.right - box.left);
}

/* Intersection over union. */
static float overlap(struct box a, struct box b)
{
	float height = MIN(a.bottom, b.bottom) - MAX(a.top, b.top);
	float width = MIN(a.right, b.right) - MAX(a.left, b.left);
	float common = MAX(height, 0) * MAX(width, 0);

	return area(a) <= 0 || area(b) <= 0 ? 0 : common / (area(a) + area(b) - common);
}

static void offer(const struct detector *detector, struct ranking *ranking, uint32_t anchor,
		  float score)
{
	if (score >= detector->options->score_threshold)
		ranking->entries[ranking->count++] = (struct ranked){ float_key(score), anchor };
}

/* Choose up to @limit anchors, best first, that overlap no earlier choice. Returns how many. */
static size_t suppress(const struct detector *detector, struct ranking *ranking, size_t limit)
{
	struct detection *chosen = detector->chosen;
	size_t count = 0;

	ranking_start(ranking);
	while (ranking->count && count < limit && !op_cancelled(detector->call)) {
		uint32_t anchor = ranking_take(ranking);
		const struct box box = decode(detector, anchor);
		size_t i = 0;

		while (i < count &&
		       !(overlap(chosen[i].box, box) > detector->options->iou_threshold))
			i++;
		if (i == count)
			chosen[count++] = (struct detection){ .box = box, .anchor = anchor };
	}
	return count;
}

static void put(const struct detector *detector, size_t slot, const struct detection *detection)
{
	void *const *outputs = detector->call->outputs;

	memcpy((uint8_t *)outputs[OUT_BOXES] + slot * sizeof(struct box), &detection->box,
	       sizeof(struct box));
	store_float(outputs[OUT_CLASSES], slot, (float)detection->label);
	store_float(outputs[OUT_SCORES], slot, detection->score);
}

/* Suppress once, by each anchor's best score, and report each survivor's best classes. */
static size_t detect_across_classes(const struct detector *detector)
{
	const struct op_detection *options = detector->options;
	struct ranking ranking = { detector->candidates, 0 };
	size_t count;

	for (uint32_t anchor = 0; anchor < detector->anchors; anchor++) {
		float best = score_at(detector, anchor, 0);

		for (size_t label = 1; label < options->class_count; label++) {
			float score = score_at(detector, anchor, label);

			best = MAX(score, best);
		}
		offer(detector, &ranking, anchor, best);
	}
	count = suppress(detector, &ranking, options->max_detections);

	for (size_t i = 0; i < count; i++) {
		struct detection detection = detector->chosen[i];

		for (ranking.count = 0; ranking.count < options->class_count; ranking.count++)
			ranking.entries[ranking.count] = (struct ranked){
				float_key(score_at(detector, detection.anchor, ranking.count)),
				ranking.count
			};
		ranking_start(&ranking);
		for (size_t place = 0; ranking.count && place < options->max_classes_per_detection;
		     place++) {
			detection.label = ranking_take(&ranking);
			detection.score = score_at(detector, detection.anchor, detection.label);
			put(detector, i * options->max_classes_per_detection + place, &detection);
		}
	}
	return count;
}

/* Merge two sorted lists from their ends, and drop what does not fit. Earlier classes win ties. */
static size_t merge_chosen(const struct detector *detector, size_t kept, size_t added)
{
	size_t limit = detector->options->max_detections, total = MIN(kept + added, limit);

	while (added) {
		size_t place = kept + added - 1;
		bool older =
			kept && detector->best[kept - 1].score < detector->chosen[added - 1].score;
		const struct detection worst =
			older ? detector->best[--kept] : detector->chosen[--added];

		if (place < limit)
			detector->best[place] = worst;
	}
	return total;
}

/* Suppress within each class, and report the best of all. */
static size_t detect_by_class(const struct detector *detector)
{
	const struct op_detection *options = detector->options;
	size_t kept = 0;

	for (uint32_t label = 0; label < options->class_count; label++) {
		struct ranking ranking = { detector->candidates, 0 };
		size_t added;

		for (uint32_t anchor = 0; anchor < detector->anchors; anchor++)
			offer(detector, &ranking, anchor, score_at(detector, anchor, label));
		added = suppress(detector, &ranking,
				 MIN(options->detections_per_class, options->max_detections));
		for (struct detection *chosen = detector->chosen; chosen < detector->chosen + added;
		     chosen++) {
			chosen->label = label;
			chosen->score = score_at(detector, chosen->anchor, label);
		}
		kept = merge_chosen(detector, kept, added);
	}
	for (size_t i = 0; i < kept; i++)
		put(detector, i, &detector->best[i]);
	return kept;
}

static int run(const struct op_call *call)
{
	const struct op *op = call->op;
	struct detector detector = {
		.call = call,
		.options = &op->parameters.detection,
		.anchors = op->inputs[SCORES].shape[1],
		.columns = op->inputs[SCORES].shape[2],
		.candidates = call->scratch,
	};
	size_t count;

	detector.chosen = (struct detection *)(detector.candidates + candidate_count(op));
	detector.best = detector.chosen + detector.options->max_detections;
	for (uint32_t i = 0; i < op->output_count; i++)
		memset(call->outputs[i], 0, op_bytes(&op->outputs[i]));

	count = detector.options->use_regular_nms ? detect_by_class(&detector) :
						    detect_across_classes(&detector);
	store_float(call->outputs[OUT_COUNT], 0, (float)count);
	return 0;
}

const struct op_class detection_class = {
	.check = check, .work = work, .measure = measure, .run = run
};

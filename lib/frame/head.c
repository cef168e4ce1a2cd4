// SPDX-License-Identifier: MIT
#include "frame/head.h"

#include <strings.h>

#include "base/error.h"
#include "base/util.h"
#include "frame/shape.h"

#define MAX_ANCHORS (1 << 20)
#define YOLOV5_ANCHORS_PER_CELL 3
/* A box, one class, and COCO's 17 key points with three values each. */
#define POSE_VALUES 56
/* A box, an objectness and COCO's 80 classes. */
#define COCO_VALUES_WITH_OBJECTNESS 85

/* The sizes of a tensor other than 1, outermost in memory first. */
struct sizes {
	uint32_t rank;
	size_t of[NEUTRON_MAX_RANK];
};

int neutron_head_from_name(enum neutron_head *head, const char *name, struct neutron_error *error)
{
	static const struct {
		const char *name;
		enum neutron_head head;
	} heads[] = {
		{ "auto", NEUTRON_HEAD_AUTO },	    { "yolov5", NEUTRON_HEAD_YOLOV5 },
		{ "yolov8", NEUTRON_HEAD_YOLOV8 },  { "yolo11", NEUTRON_HEAD_YOLOV8 },
		{ "yolov11", NEUTRON_HEAD_YOLOV8 }, { "ssd", NEUTRON_HEAD_SSD },
	};

	for (size_t i = 0; i < ARRAY_SIZE(heads); i++) {
		if (!strcasecmp(name, heads[i].name)) {
			*head = heads[i].head;
			return 0;
		}
	}
	return failure(error, -EINVAL,
		       "'%s' is no kind of head; there are yolov5, yolov8, yolo11, ssd and auto",
		       name);
}

static struct sizes squeeze(const struct neutron_tensor *tensor)
{
	struct sizes sizes = { 0 };

	if (!shape_elements(tensor) || !neutron_type_size(tensor->type))
		return (struct sizes){ .rank = NEUTRON_MAX_RANK };
	for (uint32_t i = 0; i < tensor->rank; i++)
		if (tensor->shape[shape_dimension_at(tensor, i)] != 1)
			sizes.of[sizes.rank++] = tensor->shape[shape_dimension_at(tensor, i)];
	return sizes;
}

static struct head_output output_at(const struct neutron_tensor *const *outputs, uint32_t index)
{
	return (struct head_output){ index, values_of(outputs[index]), 1, 1, 0 };
}

static bool is_ssd_boxes(const struct neutron_tensor *tensor)
{
	return shape_elements(tensor) && tensor->rank > 1 &&
	       tensor->shape[tensor->rank - 1] == BOX_VALUES &&
	       shape_elements(tensor) == BOX_VALUES * (size_t)tensor->shape[tensor->rank - 2];
}

/*
 * TensorFlow 1 gives boxes, classes, scores and count. TensorFlow 2 gives scores, boxes, count and
 * classes.
 */
static bool find_ssd(struct head *head, const struct neutron_tensor *const *outputs, uint32_t count)
{
	uint32_t boxes = 0, lists[3], found = 0, counter = UINT32_MAX;
	size_t anchors;

	while (boxes < count && !is_ssd_boxes(outputs[boxes]))
		boxes++;
	if (count != 4 || boxes == count)
		return false;
	anchors = shape_elements(outputs[boxes]) / BOX_VALUES;

	for (uint32_t i = 0; i < count; i++) {
		if (i == boxes)
			continue;
		if (shape_elements(outputs[i]) == 1 && (anchors > 1 || outputs[i]->rank < 2))
			counter = i;
		else if (shape_elements(outputs[i]) == anchors)
			lists[found++] = i;
	}
	if (found != 2 || counter == UINT32_MAX || anchors > MAX_ANCHORS)
		return false;

	head->info = (struct neutron_detector_info){ NEUTRON_HEAD_SSD, 0, (uint32_t)anchors };
	head->boxes = output_at(outputs, boxes);
	head->boxes.anchor_stride = BOX_VALUES;
	head->count = output_at(outputs, counter);
	head->scores = output_at(outputs, lists[!boxes]);
	head->classes = output_at(outputs, lists[!!boxes]);
	return true;
}

/* YOLO predicts on grids whose cells are 8, 16 and 32 pixels wide; variants add 4 or 64. */
static bool is_cell_count(size_t count, const struct neutron_image_shape *input)
{
	for (size_t finest = 4; finest <= 8; finest *= 2) {
		size_t cells = 0;

		for (size_t side = finest; side <= 64; side *= 2) {
			cells += ((input->width + side - 1) / side) *
				 ((input->height + side - 1) / side);
			if (side >= 32 && cells == count)
				return true;
		}
	}
	return false;
}

static enum neutron_head kind_with_anchors(size_t anchors, const struct neutron_image_shape *input)
{
	if (is_cell_count(anchors, input))
		return NEUTRON_HEAD_YOLOV8;
	if (anchors % YOLOV5_ANCHORS_PER_CELL == 0 &&
	    is_cell_count(anchors / YOLOV5_ANCHORS_PER_CELL, input))
		return NEUTRON_HEAD_YOLOV5;
	return NEUTRON_HEAD_AUTO;
}

/* A segmenter's second output has a plane of a quarter of the input's size for each coefficient. */
static size_t mask_coefficients(const struct neutron_tensor *masks,
				const struct neutron_image_shape *input)
{
	size_t plane = (size_t)MAX(input->width / 4, 1) * MAX(input->height / 4, 1);

	return squeeze(masks).rank == 3 && shape_elements(masks) % plane == 0 ?
		       shape_elements(masks) / plane :
		       0;
}

static int count_classes(struct head *head, size_t values, uint32_t given, const char *shape,
			 struct neutron_error *error)
{
	size_t room = values > head->scores.first ? values - head->scores.first : 0;

	if (!room || given > room)
		return failure(error, -EINVAL, "an output of %s has room for %zu classes, not %u",
			       shape, room, MAX(given, 1));
	if (!given && head->scores.first == BOX_VALUES && values == POSE_VALUES)
		return failure(
			error, -EINVAL,
			"an output of %s may hold one class and the key points of a pose, or %zu classes; set the option 'classes' to 1 or %zu",
			shape, room, room);
	head->info.classes = given ?: (uint32_t)room;
	return 0;
}

/* YOLOX and YOLOv6 have YOLOv8's number of anchors, but in rows, and with an objectness. */
static enum neutron_head kind_of_shape(struct sizes sizes, const struct neutron_image_shape *input)
{
	enum neutron_head by_rows = kind_with_anchors(sizes.of[0], input);
	enum neutron_head by_columns = kind_with_anchors(sizes.of[1], input);

	if (by_rows == NEUTRON_HEAD_YOLOV8 && sizes.of[1] == COCO_VALUES_WITH_OBJECTNESS)
		return NEUTRON_HEAD_AUTO;
	if (by_rows && by_columns)
		return NEUTRON_HEAD_AUTO;
	return by_rows ?: by_columns;
}

/* Without a clue from the grids, the anchors lie as each kind exports them, or are many. */
static bool has_anchor_rows(struct sizes sizes, enum neutron_head kind,
			    const struct neutron_image_shape *input)
{
	bool by_rows = kind_with_anchors(sizes.of[0], input);
	bool by_columns = kind_with_anchors(sizes.of[1], input);

	if (by_rows != by_columns)
		return by_rows;
	if (by_rows || sizes.of[0] == sizes.of[1])
		return kind == NEUTRON_HEAD_YOLOV5;
	return sizes.of[0] > sizes.of[1];
}

static void set_strides(struct head_output *output, size_t anchors, size_t values, bool anchor_rows)
{
	output->anchor_stride = anchor_rows ? values : 1;
	output->value_stride = anchor_rows ? 1 : anchors;
}

static int set_anchors(struct head *head, enum neutron_head kind, size_t anchors, const char *shape,
		       struct neutron_error *error)
{
	head->info = (struct neutron_detector_info){ kind, 0, (uint32_t)anchors };
	if (anchors <= MAX_ANCHORS)
		return 0;
	return failure(error, -ENOTSUP, "an output of %s has more than the limit of %d boxes",
		       shape, MAX_ANCHORS);
}

static int find_yolo(struct head *head, const struct neutron_image_shape *input,
		     const struct neutron_tensor *output, size_t coefficients,
		     const struct neutron_detector_options *options, struct neutron_error *error)
{
	struct shape_text shape = shape_text(output);
	struct sizes sizes = squeeze(output);
	enum neutron_head kind = options->head ?: kind_of_shape(sizes, input);
	bool anchor_rows = has_anchor_rows(sizes, kind, input);
	size_t anchors = sizes.of[!anchor_rows], values = sizes.of[anchor_rows];

	if (!kind)
		return failure(
			error, -EINVAL,
			"the output's shape %s does not settle the kind of head for an input of %ux%u; set the option 'head' to yolov5 if each box has an objectness before its scores, or to yolov8 if it has none",
			shape.text, input->width, input->height);

	set_strides(&head->boxes, anchors, values, anchor_rows);
	head->scores = head->boxes;
	head->scores.first = BOX_VALUES + (kind == NEUTRON_HEAD_YOLOV5);
	return set_anchors(head, kind, anchors, shape.text, error) ?:
		       count_classes(head, values - MIN(coefficients, values), options->classes,
				     shape.text, error);
}

/* The anchors that YOLOv8's @boxes and @scores would share, or 0 if they are no such pair. */
static size_t anchors_of_pair(struct sizes boxes, struct sizes scores,
			      const struct neutron_image_shape *input)
{
	size_t anchors = boxes.of[boxes.of[0] == BOX_VALUES];

	if (boxes.rank != 2 || boxes.of[boxes.of[0] != BOX_VALUES] != BOX_VALUES ||
	    scores.rank > 2 || (scores.of[0] != anchors && scores.of[1] != anchors))
		return 0;
	return is_cell_count(anchors, input) ? anchors : 0;
}

/* Exporters part the boxes from the scores so that each has its own scale. Some store corners. */
static int find_parted_yolo(struct head *head, size_t anchors,
			    const struct neutron_tensor *const *outputs, uint32_t boxes,
			    const struct neutron_detector_options *options,
			    struct neutron_error *error)
{
	struct shape_text shape = shape_text(outputs[!boxes]);
	size_t classes = shape_elements(outputs[!boxes]) / anchors;

	if (options->head != NEUTRON_HEAD_YOLOV8)
		return failure(
			error, -EINVAL,
			"the outputs' shapes %s and %s do not settle the kind of head; if they are boxes, as centres and sizes, and their scores, set the option 'head' to yolov8",
			shape_text(outputs[boxes]).text, shape.text);

	head->boxes = output_at(outputs, boxes);
	head->scores = output_at(outputs, !boxes);
	set_strides(&head->boxes, anchors, BOX_VALUES, squeeze(outputs[boxes]).of[0] == anchors);
	set_strides(&head->scores, anchors, classes, squeeze(outputs[!boxes]).of[0] == anchors);
	return set_anchors(head, NEUTRON_HEAD_YOLOV8, anchors, shape.text, error) ?:
		       count_classes(head, classes, options->classes, shape.text, error);
}

int head_find(struct head *head, const struct neutron_image_shape *input,
	      const struct neutron_tensor *const *outputs, uint32_t count,
	      const struct neutron_detector_options *options, struct neutron_error *error)
{
	bool any = options->head == NEUTRON_HEAD_AUTO, ssd = options->head == NEUTRON_HEAD_SSD;

	if ((any || ssd) && find_ssd(head, outputs, count))
		return 0;

	for (uint32_t i = 0; !ssd && count <= 2 && i < count; i++) {
		size_t coefficients = count == 2 ? mask_coefficients(outputs[!i], input) : 0;
		struct sizes sizes = squeeze(outputs[i]);
		size_t anchors =
			count == 2 ? anchors_of_pair(sizes, squeeze(outputs[!i]), input) : 0;

		if (anchors)
			return find_parted_yolo(head, anchors, outputs, i, options, error);
		if (sizes.rank != 2 || MIN(sizes.of[0], sizes.of[1]) <= BOX_VALUES ||
		    (count == 2 && !coefficients))
			continue;
		head->boxes = output_at(outputs, i);
		return find_yolo(head, input, outputs[i], coefficients, options, error);
	}

	return failure(
		error, -ENOTSUP,
		"cannot decode boxes from %u output%s%s%s: YOLOv5, YOLOv8 and YOLO11 have one that holds each anchor's box and scores, and SSD has the four of its post-processing",
		count, count == 1 ? "" : "s",
		!count	   ? "" :
		count == 1 ? " of " :
			     ", the first of ",
		count ? shape_text(outputs[0]).text : "");
}

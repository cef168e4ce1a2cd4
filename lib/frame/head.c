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
	return (struct head_output){ index, values_of(outputs[index]) };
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
	size_t room = values > head->first_score ? values - head->first_score : 0;

	if (!room || given > room)
		return failure(error, -EINVAL, "an output of %s has room for %zu classes, not %u",
			       shape, room, MAX(given, 1));
	if (!given && head->info.head == NEUTRON_HEAD_YOLOV8 && values == POSE_VALUES)
		return failure(
			error, -EINVAL,
			"an output of %s may hold one class and the key points of a pose, or %zu classes; set the option 'classes' to 1 or %zu",
			shape, room, room);
	head->info.classes = given ?: (uint32_t)room;
	return 0;
}

static int find_yolo(struct head *head, const struct neutron_image_shape *input,
		     const struct neutron_tensor *output, size_t coefficients,
		     const struct neutron_detector_options *options, struct neutron_error *error)
{
	struct shape_text shape = shape_text(output);
	struct sizes sizes = squeeze(output);
	enum neutron_head by_rows = kind_with_anchors(sizes.of[0], input);
	enum neutron_head by_columns = kind_with_anchors(sizes.of[1], input);
	enum neutron_head kind = options->head		       ?:
					 by_rows && by_columns ? NEUTRON_HEAD_AUTO :
				 by_rows		       ?:
								 by_columns;
	bool anchor_rows = sizes.of[0] > sizes.of[1];
	size_t anchors, values;

	if (!kind)
		return failure(
			error, -EINVAL,
			"the output's shape %s does not settle the kind of head for an input of %ux%u; set the option 'head' to yolov5 or yolov8",
			shape.text, input->width, input->height);

	/* Without a clue from the grids, the anchors lie as each kind exports them, or are many. */
	if (!by_rows != !by_columns)
		anchor_rows = by_rows;
	else if (sizes.of[0] == sizes.of[1] || (by_rows && by_columns))
		anchor_rows = kind == NEUTRON_HEAD_YOLOV5;
	anchors = sizes.of[!anchor_rows];
	values = sizes.of[anchor_rows];
	if (anchors > MAX_ANCHORS)
		return failure(error, -ENOTSUP,
			       "an output of %s has more than the limit of %d boxes", shape.text,
			       MAX_ANCHORS);

	head->info = (struct neutron_detector_info){ kind, 0, (uint32_t)anchors };
	head->anchor_stride = anchor_rows ? values : 1;
	head->value_stride = anchor_rows ? 1 : anchors;
	head->first_score = BOX_VALUES + (kind == NEUTRON_HEAD_YOLOV5);
	return count_classes(head, values - MIN(coefficients, values), options->classes, shape.text,
			     error);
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

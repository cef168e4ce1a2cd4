/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_RESULTS_H
#define NEUTRON_RESULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>
#include <neutron/frame.h>
#include <neutron/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Classes and boxes
 *
 * These functions of libneutron-runner read a model's outputs: the best classes of a classifier,
 * and the boxes of a detector. They take descriptions of tensors and pointers to their bytes, so
 * the outputs may come from an inference, from a job or from another runtime.
 */

/**
 * struct neutron_class - one class of a classifier
 * @index: the class's position in the output
 * @score: the real value there, dequantised if the output is quantised
 */
struct neutron_class {
	size_t index;
	double score;
};

/**
 * neutron_tensor_is_scores() - tell whether a tensor has the shape of a classifier's scores
 * @tensor: an output
 *
 * Return: true if the tensor has more than one element along exactly one axis.
 */
bool neutron_tensor_is_scores(const struct neutron_tensor *tensor);

/**
 * neutron_best_classes() - find the highest values of a tensor
 * @tensor: an output of any known type
 * @data: the tensor's bytes, with any alignment
 * @classes: receives the results, best first. The lower index wins a tie, and NaN comes last
 * @count: how many results @classes can hold
 *
 * Return: the number of results, which is less than @count if the tensor has fewer elements.
 */
size_t neutron_best_classes(const struct neutron_tensor *tensor, const void *data,
			    struct neutron_class *classes, size_t count);

/**
 * enum neutron_head - how a detector arranges its outputs
 * @NEUTRON_HEAD_AUTO: tell from the shapes, and fail if they do not settle it
 * @NEUTRON_HEAD_YOLOV5: one output that holds, for each anchor, the centre, width and height of a
 *                       box, an objectness, and a score for each class
 * @NEUTRON_HEAD_YOLOV8: the same without the objectness. YOLO11 has this head too. If this kind is
 *                       named, the boxes and the scores may also be two outputs
 * @NEUTRON_HEAD_SSD: the four outputs of TFLite_Detection_PostProcess: boxes, classes, scores and
 *                    their count, in any order
 */
enum neutron_head {
	NEUTRON_HEAD_AUTO,
	NEUTRON_HEAD_YOLOV5,
	NEUTRON_HEAD_YOLOV8,
	NEUTRON_HEAD_SSD,
};

/**
 * enum neutron_box_units - the units of the boxes in a detector's output
 * @NEUTRON_UNITS_AUTO: pixels if any box that passes the threshold has a value above 4, and
 *                      otherwise fractions
 * @NEUTRON_UNITS_FRACTIONS: fractions of the input's width and height
 * @NEUTRON_UNITS_PIXELS: pixels of the input
 */
enum neutron_box_units {
	NEUTRON_UNITS_AUTO,
	NEUTRON_UNITS_FRACTIONS,
	NEUTRON_UNITS_PIXELS,
};

/**
 * struct neutron_detector_options - how to decode boxes; 0 chooses each field's default
 * @size: sizeof(struct neutron_detector_options)
 * @head: the kind of detector
 * @units: the units of its boxes
 * @classes: the number of classes of a YOLO head whose anchors end with other values, such as the
 *           key points of a pose model. By default, all values after the box are scores, apart from
 *           the mask coefficients of a segmenter
 * @max_detections: keep only so many of the best boxes. The default is 300
 * @threshold: keep only boxes whose score is above this. The default is 0.25
 * @iou: drop a box if its intersection over union with a better box of its class is above this, so
 *       1 drops none. The default is 0.45 for YOLO, and 1 for SSD, which has dropped its own
 */
struct neutron_detector_options {
	size_t size;
	enum neutron_head head;
	enum neutron_box_units units;
	uint32_t classes;
	uint32_t max_detections;
	float threshold;
	float iou;
};

/**
 * struct neutron_detection - one object that a detector found
 * @class_index: its class, counted from 0
 * @anchor: the box's position in the output, by which to find its key points or mask coefficients
 * @score: the model's confidence, from 0 to 1
 * @x0: the left edge
 * @y0: the top edge
 * @x1: the right edge
 * @y1: the bottom edge
 */
struct neutron_detection {
	uint32_t class_index;
	uint32_t anchor;
	float score;
	float x0;
	float y0;
	float x1;
	float y1;
};

/**
 * struct neutron_detector_info - what a detector decodes
 * @head: the kind of head, which is never %NEUTRON_HEAD_AUTO
 * @classes: the number of classes, or 0 for SSD, whose outputs do not tell
 * @anchors: the number of boxes in the output
 *
 * Owned by the library. Later releases may append fields.
 */
struct neutron_detector_info {
	enum neutron_head head;
	uint32_t classes;
	uint32_t anchors;
};

struct neutron_detector;

/**
 * neutron_head_from_name() - find a kind of head by its name
 * @head: receives the kind
 * @name: "auto", "yolov5", "yolov8", "yolo11" or "ssd"
 * @error: optional
 *
 * Return: 0, or -EINVAL with a message that lists the names.
 */
int neutron_head_from_name(enum neutron_head *head, const char *name, struct neutron_error *error);

/**
 * neutron_inference_get_detections() - decode the boxes of an inference's latest run
 * @inference: an inference of a detector whose first input is its image
 * @options: optional
 * @mapping: the mapping that came with the frame, or NULL for boxes in the input's own pixels
 * @detections: receives the boxes, best first. They stay valid until the next call on @inference
 * @count: receives the number of boxes
 * @error: optional
 *
 * This is neutron_detector_run() with a detector that the inference keeps. It reads the outputs
 * where they lie, and reads a float32 output's 8-bit values before they are dequantised. Only the
 * first call allocates memory, unless the options change.
 *
 * Return: 0, or an error of neutron_detector_create() or neutron_inference_get_output().
 */
int neutron_inference_get_detections(struct neutron_inference *inference,
				     const struct neutron_detector_options *options,
				     const struct neutron_mapping *mapping,
				     const struct neutron_detection **detections, size_t *count,
				     struct neutron_error *error);

/**
 * neutron_detector_create() - prepare to decode a detector's outputs
 * @detector: receives the detector, which one thread at a time may use
 * @input: the model's image input
 * @outputs: a pointer to each of the model's outputs, in order. The detector keeps none of them
 * @output_count: the number of outputs
 * @options: optional
 * @error: optional
 *
 * Return: 0, -ENOTSUP if the outputs are not those of a known head, -EINVAL if the options are not
 * valid or are needed to settle the kind, or -ENOMEM.
 */
int neutron_detector_create(struct neutron_detector **detector, const struct neutron_tensor *input,
			    const struct neutron_tensor *const *outputs, uint32_t output_count,
			    const struct neutron_detector_options *options,
			    struct neutron_error *error);

/**
 * neutron_detector_get_info() - describe what a detector decodes
 * @detector: the detector
 *
 * Return: a description that lives as long as the detector.
 */
const struct neutron_detector_info *
neutron_detector_get_info(const struct neutron_detector *detector);

/**
 * neutron_detector_run() - decode the boxes of one inference
 * @detector: the detector
 * @outputs: a pointer to the bytes of each output, in order and with any alignment
 * @mapping: the mapping that came with the frame, or NULL for boxes in the input's own pixels
 * @detections: receives the boxes, best first. They stay valid until the detector's next call
 * @count: receives the number of boxes
 *
 * Each anchor yields at most one box, of its best class. Boxes are clipped to the part of the frame
 * that the model saw, and a box that lies wholly outside it is dropped. The call allocates nothing
 * and cannot fail.
 */
void neutron_detector_run(struct neutron_detector *detector, const void *const *outputs,
			  const struct neutron_mapping *mapping,
			  const struct neutron_detection **detections, size_t *count);

/**
 * neutron_detector_free() - free a detector
 * @detector: may be NULL
 */
void neutron_detector_free(struct neutron_detector *detector);

#ifdef __cplusplus
}
#endif

#endif

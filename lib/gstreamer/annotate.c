// SPDX-License-Identifier: MIT
#include "gstreamer/annotate.h"

#include <math.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

static size_t class_of(const struct analysis *analysis, size_t result)
{
	return analysis->detects ? analysis->detections[result].class_index :
				   analysis->classes[result].index;
}

static double score_of(const struct analysis *analysis, size_t result)
{
	return analysis->detects ? analysis->detections[result].score :
				   analysis->classes[result].score;
}

static GstStructure *describe(const struct analysis *analysis, size_t result)
{
	const char *label = labels_name(&analysis->labels, class_of(analysis, result));
	GstStructure *entry =
		gst_structure_new(analysis->detects ? "detection" : "class", "class", G_TYPE_UINT,
				  (guint)class_of(analysis, result), "score", G_TYPE_DOUBLE,
				  score_of(analysis, result), NULL);

	if (label)
		gst_structure_set(entry, "label", G_TYPE_STRING, label, NULL);
	if (analysis->detects) {
		const struct neutron_detection *box = &analysis->detections[result];

		gst_structure_set(entry, "x0", G_TYPE_DOUBLE, box->x0, "y0", G_TYPE_DOUBLE, box->y0,
				  "x1", G_TYPE_DOUBLE, box->x1, "y1", G_TYPE_DOUBLE, box->y1, NULL);
	}
	return entry;
}

void annotate_message(const struct analysis *analysis, GstStructure *message)
{
	GValue results = G_VALUE_INIT;

	g_value_init(&results, GST_TYPE_ARRAY);
	for (size_t i = 0; i < analysis->result_count; i++) {
		GValue entry = G_VALUE_INIT;

		g_value_take_boxed(g_value_init(&entry, GST_TYPE_STRUCTURE), describe(analysis, i));
		gst_value_array_append_and_take_value(&results, &entry);
	}
	gst_structure_take_value(message, analysis->detects ? "detections" : "classes", &results);
}

/* Metadata names a class by its label, or else by its number. */
static GQuark name_of(const struct analysis *analysis, size_t result)
{
	size_t index = class_of(analysis, result);
	char number[24];

	g_snprintf(number, sizeof(number), "%zu", index);
	return g_quark_from_string(labels_name(&analysis->labels, index) ?: number);
}

static GstVideoRectangle whole_pixels(const struct neutron_detection *box)
{
	int x = (int)lroundf(box->x0), y = (int)lroundf(box->y0);

	return (GstVideoRectangle){ x, y, MAX((int)lroundf(box->x1) - x, 1),
				    MAX((int)lroundf(box->y1) - y, 1) };
}

#ifdef HAVE_GST_ANALYTICS
static void add_analytics(const struct analysis *analysis, GstBuffer **buffer)
{
	g_autofree GQuark *names = g_new(GQuark, analysis->result_count);
	g_autofree float *scores = g_new(float, analysis->result_count);
	GstAnalyticsRelationMeta *meta;
	GstAnalyticsMtd added;

	*buffer = gst_buffer_make_writable(*buffer);
	meta = gst_buffer_get_analytics_relation_meta(*buffer) ?:
		       gst_buffer_add_analytics_relation_meta(*buffer);
	for (size_t i = 0; i < analysis->result_count; i++) {
		names[i] = name_of(analysis, i);
		scores[i] = (float)score_of(analysis, i);
		if (analysis->detects) {
			GstVideoRectangle box = whole_pixels(&analysis->detections[i]);

			gst_analytics_relation_meta_add_od_mtd(meta, names[i], box.x, box.y, box.w,
							       box.h, scores[i], &added);
		}
	}
	if (!analysis->detects)
		gst_analytics_relation_meta_add_cls_mtd(meta, analysis->result_count, scores, names,
							&added);
}
#endif

void annotate_buffer(const struct analysis *analysis, GstBuffer **buffer)
{
#ifdef HAVE_GST_ANALYTICS
	if (analysis->result_count)
		add_analytics(analysis, buffer);
#endif
	for (size_t i = 0; analysis->detects && i < analysis->result_count; i++) {
		GstVideoRectangle box = whole_pixels(&analysis->detections[i]);

		*buffer = gst_buffer_make_writable(*buffer);
		gst_buffer_add_video_region_of_interest_meta_id(*buffer, name_of(analysis, i),
								box.x, box.y, box.w, box.h);
	}
}

/* GStreamer's blending knows every pixel format. */
static bool fill(GstVideoFrame *frame, GstVideoRectangle area, guint32 argb)
{
	size_t count = (size_t)area.w * area.h;
	guint32 *pixels = g_new(guint32, count);
	g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(pixels, count * sizeof(*pixels));
	g_autoptr(GstVideoOverlayRectangle) rectangle = NULL;
	g_autoptr(GstVideoOverlayComposition) composition = NULL;

	for (size_t i = 0; i < count; i++)
		pixels[i] = argb;
	gst_buffer_add_video_meta(buffer, GST_VIDEO_FRAME_FLAG_NONE,
				  GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, area.w, area.h);
	rectangle = gst_video_overlay_rectangle_new_raw(buffer, area.x, area.y, area.w, area.h,
							GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE);
	composition = gst_video_overlay_composition_new(rectangle);
	return gst_video_overlay_composition_blend(composition, frame);
}

static bool outline(GstVideoFrame *frame, GstVideoRectangle box, guint32 argb)
{
	int line = MAX(GST_VIDEO_FRAME_HEIGHT(frame) / 240, 2);
	int across = MIN(line, box.w), down = MIN(line, box.h);

	return fill(frame, (GstVideoRectangle){ box.x, box.y, box.w, down }, argb) &&
	       fill(frame, (GstVideoRectangle){ box.x, box.y + box.h - down, box.w, down }, argb) &&
	       fill(frame, (GstVideoRectangle){ box.x, box.y, across, box.h }, argb) &&
	       fill(frame, (GstVideoRectangle){ box.x + box.w - across, box.y, across, box.h },
		    argb);
}

bool annotate_draw(const struct analysis *analysis, const GstVideoInfo *video, GstBuffer **buffer)
{
	static const guint32 colors[] = { 0xff00ff00, 0xffff00ff, 0xffffff00,
					  0xff00ffff, 0xffff8000, 0xff4080ff };
	GstVideoFrame frame;
	bool drawn = true;

	if (!analysis->result_count)
		return true;
	*buffer = gst_buffer_make_writable(*buffer);
	if (!gst_video_frame_map(&frame, video, *buffer, GST_MAP_READWRITE))
		return false;
	for (size_t i = 0; drawn && i < analysis->result_count; i++)
		drawn = outline(&frame, whole_pixels(&analysis->detections[i]),
				colors[class_of(analysis, i) % G_N_ELEMENTS(colors)]);
	gst_video_frame_unmap(&frame);
	return drawn;
}

// SPDX-License-Identifier: MIT
/*
 * The element neutroninfer. The streaming thread converts and submits each frame. A thread of the
 * element's own waits for the frames in order, posts their results and pushes them on. Serialised
 * events and queries wait until no frame is in flight, so the caps and the segment never change
 * under that thread.
 */
#include "base/error.h"
#include "gstreamer/annotate.h"
#include "gstreamer/properties.h"

#define CAPS                                                                                     \
	GST_VIDEO_CAPS_MAKE("{ NV12, NV21, I420, YV12, YUY2, UYVY, RGB, BGR, RGBx, BGRx, xRGB, " \
			    "xBGR, RGBA, BGRA, ARGB, ABGR, GRAY8 }")

G_DECLARE_FINAL_TYPE(GstNeutronInfer, gst_neutron_infer, GST, NEUTRON_INFER, GstElement)

struct _GstNeutronInfer { /* NOLINT(bugprone-reserved-identifier): GObject chooses the name */
	GstElement parent;
	GstPad *sink, *source;
	GValue properties[PROP_END]; /* under the object's lock */

	struct analysis analysis;
	bool drops, draws;
	GstVideoInfo video;
	GstSegment segment;
	GThread *finisher;

	GMutex lock; /* over the rest */
	GCond changed;
	/* Frame N uses slot N modulo their count. Its slot is free before it is pushed. */
	guint64 started, finished, pushed, dropped;
	GstFlowReturn flow;
	bool stopping;
	GstClockTime latency;
};

G_DEFINE_TYPE(GstNeutronInfer, gst_neutron_infer, GST_TYPE_ELEMENT)

static GstStaticPadTemplate sink_template =
	GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(CAPS));
static GstStaticPadTemplate source_template =
	GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(CAPS));

static GstFlowReturn post_error(GstNeutronInfer *self, const char *message)
{
	GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("%s", message), (NULL));
	return GST_FLOW_ERROR;
}

static void post_result(GstNeutronInfer *self, GstBuffer *buffer, guint64 dropped)
{
	GstClockTime timestamp = GST_BUFFER_PTS(buffer), running_time = GST_CLOCK_TIME_NONE;
	GstStructure *result;

	if (self->segment.format == GST_FORMAT_TIME)
		running_time =
			gst_segment_to_running_time(&self->segment, GST_FORMAT_TIME, timestamp);
	result = gst_structure_new("neutron-result", "timestamp", G_TYPE_UINT64, timestamp,
				   "running-time", G_TYPE_UINT64, running_time, "dropped",
				   G_TYPE_UINT64, dropped, NULL);
	annotate_message(&self->analysis, result);
	gst_element_post_message(GST_ELEMENT(self),
				 gst_message_new_element(GST_OBJECT(self), result));
}

/* A sink would take every frame for late, unless the pipeline allows for the model's time. */
static void allow_for(GstNeutronInfer *self, GstClockTime frame_time)
{
	GstClockTime needed = frame_time * self->analysis.slot_count;
	bool grew;

	g_mutex_lock(&self->lock);
	grew = needed > self->latency;
	if (grew)
		self->latency = needed + needed / 4;
	g_mutex_unlock(&self->lock);
	if (grew)
		gst_element_post_message(GST_ELEMENT(self),
					 gst_message_new_latency(GST_OBJECT(self)));
}

static GstFlowReturn pass_on(GstNeutronInfer *self, GstBuffer *buffer, guint64 dropped)
{
	post_result(self, buffer, dropped);
	annotate_buffer(&self->analysis, &buffer);
	if (!self->draws || annotate_draw(&self->analysis, &self->video, &buffer))
		return gst_pad_push(self->source, buffer);
	gst_buffer_unref(buffer);
	return post_error(self,
			  "the frames cannot be drawn on; put videoconvert before the element");
}

/* Called without the lock. Even a frame that is no longer wanted must leave the NPU first. */
static GstFlowReturn finish_frame(GstNeutronInfer *self, struct slot *slot)
{
	GstClockTime begin = gst_util_get_timestamp() - slot->conversion_time;
	GstBuffer *buffer = g_steal_pointer(&slot->buffer);
	struct neutron_error error;
	int ret = analysis_finish(&self->analysis, slot, &error);
	guint64 dropped;
	bool wanted;

	g_mutex_lock(&self->lock);
	self->finished++;
	wanted = self->flow == GST_FLOW_OK;
	dropped = self->dropped;
	g_cond_broadcast(&self->changed);
	g_mutex_unlock(&self->lock);

	if (!wanted || ret) {
		gst_buffer_unref(buffer);
		return wanted ? post_error(self, error.message) : GST_FLOW_OK;
	}
	/* The first frame also pays for powering the NPU up. */
	if (self->finished > 1)
		allow_for(self, gst_util_get_timestamp() - begin);
	return pass_on(self, buffer, dropped);
}

static void *finish_frames(void *data)
{
	GstNeutronInfer *self = data;

	g_mutex_lock(&self->lock);
	while (!self->stopping || self->pushed < self->started) {
		struct slot *slot = &self->analysis.slots[self->pushed % self->analysis.slot_count];
		GstFlowReturn flow;

		if (self->pushed == self->started) {
			g_cond_wait(&self->changed, &self->lock);
			continue;
		}
		g_mutex_unlock(&self->lock);
		flow = finish_frame(self, slot);
		g_mutex_lock(&self->lock);
		if (self->flow == GST_FLOW_OK)
			self->flow = flow;
		self->pushed++;
		g_cond_broadcast(&self->changed);
	}
	g_mutex_unlock(&self->lock);
	return NULL;
}

/* With the lock held. Whatever stopped a frame is reported once, unless it lasts until a flush. */
static GstFlowReturn collect_flow(GstNeutronInfer *self)
{
	GstFlowReturn flow = self->flow;

	if (flow != GST_FLOW_FLUSHING && flow != GST_FLOW_ERROR)
		self->flow = GST_FLOW_OK;
	return flow;
}

/* The result is NULL for a frame that is to be dropped, or if the stream has stopped. */
static struct slot *claim_slot(GstNeutronInfer *self, GstFlowReturn *flow)
{
	unsigned int count = self->analysis.slot_count;
	struct slot *slot = NULL;

	g_mutex_lock(&self->lock);
	while (self->flow == GST_FLOW_OK && !self->drops && self->started - self->finished == count)
		g_cond_wait(&self->changed, &self->lock);
	*flow = collect_flow(self);
	if (*flow == GST_FLOW_OK && self->started - self->finished < count)
		slot = &self->analysis.slots[self->started % count];
	else if (*flow == GST_FLOW_OK)
		self->dropped++;
	g_mutex_unlock(&self->lock);
	return slot;
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
	GstNeutronInfer *self = GST_NEUTRON_INFER(parent);
	GstFlowReturn flow = GST_FLOW_NOT_NEGOTIATED;
	struct slot *slot = self->video.width ? claim_slot(self, &flow) : NULL;
	GstClockTime begin = gst_util_get_timestamp();
	struct neutron_error error;

	if (!slot) {
		gst_buffer_unref(buffer);
		return flow;
	}
	slot->buffer = buffer;
	if (analysis_start(&self->analysis, slot, &self->video, &error)) {
		gst_clear_buffer(&slot->buffer);
		return post_error(self, error.message);
	}
	slot->conversion_time = gst_util_get_timestamp() - begin;

	g_mutex_lock(&self->lock);
	self->started++;
	g_cond_broadcast(&self->changed);
	g_mutex_unlock(&self->lock);
	return GST_FLOW_OK;
}

static GstFlowReturn drain(GstNeutronInfer *self)
{
	GstFlowReturn flow;

	g_mutex_lock(&self->lock);
	while (self->pushed < self->started)
		g_cond_wait(&self->changed, &self->lock);
	flow = self->flow;
	g_mutex_unlock(&self->lock);
	return flow;
}

static void set_flow(GstNeutronInfer *self, GstFlowReturn flow)
{
	g_mutex_lock(&self->lock);
	self->flow = flow;
	g_cond_broadcast(&self->changed);
	g_mutex_unlock(&self->lock);
}

static bool set_caps(GstNeutronInfer *self, GstEvent *event)
{
	GstCaps *caps;

	gst_event_parse_caps(event, &caps);
	if (!gst_video_info_from_caps(&self->video, caps))
		return false;
	if (self->video.colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT2020)
		GST_ELEMENT_WARNING(
			self, STREAM, FORMAT,
			("BT.2020 colours are read as BT.709; for exact ones, convert the frames first"),
			(NULL));
	return true;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
	GstNeutronInfer *self = GST_NEUTRON_INFER(parent);
	GstFlowReturn flow = GST_EVENT_IS_SERIALIZED(event) ? drain(self) : GST_FLOW_OK;

	switch (GST_EVENT_TYPE(event)) {
	case GST_EVENT_FLUSH_START:
		set_flow(self, GST_FLOW_FLUSHING);
		break;
	case GST_EVENT_FLUSH_STOP:
		set_flow(self, GST_FLOW_OK);
		break;
	case GST_EVENT_SEGMENT:
		gst_event_copy_segment(event, &self->segment);
		if (flow == GST_FLOW_EOS)
			set_flow(self, GST_FLOW_OK);
		break;
	case GST_EVENT_EOS:
		/* No further frame will come by which to tell the source. */
		if (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_NOT_NEGOTIATED)
			GST_ELEMENT_FLOW_ERROR(self, flow);
		break;
	case GST_EVENT_CAPS:
		if (set_caps(self, event))
			break;
		gst_event_unref(event);
		return FALSE;
	default:
		break;
	}
	return gst_pad_event_default(pad, parent, event);
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
	if (GST_QUERY_IS_SERIALIZED(query))
		drain(GST_NEUTRON_INFER(parent));
	return gst_pad_query_default(pad, parent, query);
}

static gboolean source_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
	GstNeutronInfer *self = GST_NEUTRON_INFER(parent);
	GstClockTime least, most;
	gboolean live;

	if (!gst_pad_query_default(pad, parent, query))
		return FALSE;
	if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
		return TRUE;
	gst_query_parse_latency(query, &live, &least, &most);
	g_mutex_lock(&self->lock);
	gst_query_set_latency(query, live, least + self->latency,
			      GST_CLOCK_TIME_IS_VALID(most) ? most + self->latency : most);
	g_mutex_unlock(&self->lock);
	return TRUE;
}

static bool start(GstNeutronInfer *self)
{
	GValue properties[PROP_END] = { G_VALUE_INIT };
	struct neutron_error error;
	int ret;

	properties_init(properties);
	GST_OBJECT_LOCK(self);
	for (int id = PROP_MODEL; id < PROP_END; id++)
		g_value_copy(&self->properties[id], &properties[id]);
	GST_OBJECT_UNLOCK(self);
	self->drops = g_value_get_boolean(&properties[PROP_DROP]);
	self->draws = g_value_get_boolean(&properties[PROP_DRAW]);
	ret = analysis_open(&self->analysis, properties, &error);
	properties_release(properties);
	if (ret) {
		analysis_close(&self->analysis);
		post_error(self, error.message);
		return false;
	}

	gst_video_info_init(&self->video);
	gst_segment_init(&self->segment, GST_FORMAT_UNDEFINED);
	self->started = self->finished = self->pushed = self->dropped = self->latency = 0;
	self->flow = GST_FLOW_OK;
	self->stopping = false;
	self->finisher = g_thread_new("neutroninfer", finish_frames, self);
	return true;
}

static void stop(GstNeutronInfer *self)
{
	g_mutex_lock(&self->lock);
	self->stopping = true;
	g_cond_broadcast(&self->changed);
	g_mutex_unlock(&self->lock);
	g_clear_pointer(&self->finisher, g_thread_join);
	analysis_close(&self->analysis);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
	GstNeutronInfer *self = GST_NEUTRON_INFER(element);
	bool starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
	bool stops = transition == GST_STATE_CHANGE_PAUSED_TO_READY;
	GstStateChangeReturn ret;

	if (starts && !start(self))
		return GST_STATE_CHANGE_FAILURE;
	/* The pads cannot be shut while the streaming thread waits for a slot. */
	if (stops)
		set_flow(self, GST_FLOW_FLUSHING);
	ret = GST_ELEMENT_CLASS(gst_neutron_infer_parent_class)->change_state(element, transition);
	if (stops || (starts && ret == GST_STATE_CHANGE_FAILURE))
		stop(self);
	return ret;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
	GST_OBJECT_LOCK(object);
	g_value_copy(value, &GST_NEUTRON_INFER(object)->properties[id]);
	GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
	GST_OBJECT_LOCK(object);
	g_value_copy(&GST_NEUTRON_INFER(object)->properties[id], value);
	GST_OBJECT_UNLOCK(object);
}

static void finalize(GObject *object)
{
	GstNeutronInfer *self = GST_NEUTRON_INFER(object);

	properties_release(self->properties);
	g_mutex_clear(&self->lock);
	g_cond_clear(&self->changed);
	G_OBJECT_CLASS(gst_neutron_infer_parent_class)->finalize(object);
}

static GstPad *new_pad(GstStaticPadTemplate *template, GstPadQueryFunction query)
{
	GstPad *pad = gst_pad_new_from_static_template(template, template->name_template);

	GST_PAD_SET_PROXY_CAPS(pad);
	GST_PAD_SET_PROXY_ALLOCATION(pad);
	gst_pad_set_query_function(pad, query);
	return pad;
}

static void gst_neutron_infer_init(GstNeutronInfer *self)
{
	properties_init(self->properties);
	g_mutex_init(&self->lock);
	g_cond_init(&self->changed);
	self->sink = new_pad(&sink_template, sink_query);
	self->source = new_pad(&source_template, source_query);
	gst_pad_set_chain_function(self->sink, chain);
	gst_pad_set_event_function(self->sink, sink_event);
	gst_element_add_pad(GST_ELEMENT(self), self->sink);
	gst_element_add_pad(GST_ELEMENT(self), self->source);
}

static void gst_neutron_infer_class_init(GstNeutronInferClass *class)
{
	GstElementClass *element = GST_ELEMENT_CLASS(class);
	GObjectClass *object = G_OBJECT_CLASS(class);

	object->set_property = set_property;
	object->get_property = get_property;
	object->finalize = finalize;
	properties_install(object);
	element->change_state = change_state;
	gst_element_class_add_static_pad_template(element, &sink_template);
	gst_element_class_add_static_pad_template(element, &source_template);
	gst_element_class_set_static_metadata(
		element, "Neutron inference", "Filter/Analyzer/Video",
		"Runs a classifier or a detector on NXP's eIQ Neutron NPU", "The neutron authors");
}

static gboolean plugin_init(GstPlugin *plugin)
{
	return gst_element_register(plugin, "neutroninfer", GST_RANK_NONE,
				    gst_neutron_infer_get_type());
}

#define PACKAGE "neutron"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, neutron, "NXP's eIQ Neutron NPU",
		  plugin_init, NEUTRON_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")

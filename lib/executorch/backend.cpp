// SPDX-License-Identifier: MIT
/* ExecuTorch's backend interface, mapped onto delegate.h. Loading this library registers it. */
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/core/event_tracer_hooks_delegate.h>

#include "delegate.h"

using namespace executorch::runtime;
using executorch::aten::ScalarType;

namespace
{

constexpr DebugHandle NO_DEBUG_HANDLE = static_cast<DebugHandle>(-1);

struct Handle {
	std::unique_ptr<delegate, decltype(&delegate_free)> state{ delegate_create(),
								   delegate_free };
	/* Until it is loaded, which for an early payload needs the call's argument count. */
	FreeableBuffer *payload = nullptr;
};

/* ExecuTorch's errors carry no text, and its release builds have no log. */
Error report(int code, const neutron_error &error)
{
	fprintf(stderr, "NeutronBackend: %s\n", error.message);
	switch (code) {
	case -ENOMEM:
		return Error::MemoryAllocationFailed;
	case -EINVAL:
		return Error::InvalidArgument;
	case -EBADMSG:
		return Error::InvalidProgram;
	case -ENOEXEC:
	case -ENOTSUP:
	case -ENOTUNIQ:
		return Error::DelegateInvalidCompatibility;
	case -EACCES:
	case -ECHILD:
	case -ENODEV:
	case -ENOENT:
		return Error::AccessFailed;
	default:
		return Error::Internal;
	}
}

neutron_type element_type(ScalarType type)
{
	switch (type) {
	case ScalarType::Char:
		return NEUTRON_TYPE_INT8;
	case ScalarType::Byte:
		return NEUTRON_TYPE_UINT8;
	case ScalarType::Short:
		return NEUTRON_TYPE_INT16;
	case ScalarType::UInt16:
		return NEUTRON_TYPE_UINT16;
	case ScalarType::Int:
		return NEUTRON_TYPE_INT32;
	case ScalarType::Long:
		return NEUTRON_TYPE_INT64;
	case ScalarType::Half:
		return NEUTRON_TYPE_FLOAT16;
	case ScalarType::Float:
		return NEUTRON_TYPE_FLOAT32;
	case ScalarType::Double:
		return NEUTRON_TYPE_FLOAT64;
	case ScalarType::Bool:
		return NEUTRON_TYPE_BOOL;
	default:
		return NEUTRON_TYPE_UNKNOWN;
	}
}

int configure(Handle &handle, BackendInitContext &context, ArrayRef<CompileSpec> specs,
	      neutron_error *error)
{
	int ret = 0;

	/* Which device to open is never the model's choice. */
	for (const CompileSpec &spec : specs)
		if (!ret && spec.key && strcmp(spec.key, "device") != 0)
			ret = delegate_configure(handle.state.get(), spec.key,
						 static_cast<const char *>(spec.value.buffer),
						 spec.value.nbytes, error);
	for (const char *key : { "device", "target", "payload_variant" }) {
		Result<const char *> value = context.get_runtime_spec<const char *>(key);

		if (!ret && value.ok())
			ret = delegate_configure(handle.state.get(), key, *value, strlen(*value),
						 error);
	}
	return ret;
}

int load(Handle &handle, size_t argument_count, neutron_error *error)
{
	int ret = delegate_load(handle.state.get(), handle.payload->data(), handle.payload->size(),
				argument_count, error);

	if (!ret) {
		handle.payload->Free();
		handle.payload = nullptr;
	}
	return ret;
}

int transfer(delegate *state, Span<EValue *> args, size_t first, size_t end, neutron_error *error)
{
	int ret = 0;

	for (size_t i = first; i < end && !ret; i++) {
		/* The library refuses an argument without data unless the NPU has no use for it. */
		delegate_argument argument{};

		if (args[i]->isTensor()) {
			auto &tensor = args[i]->toTensor();

			argument = { tensor.mutable_data_ptr(),
				     tensor.nbytes(),
				     element_type(tensor.scalar_type()),
				     uint32_t(tensor.dim()),
				     tensor.sizes().data(),
				     tensor.dim_order().data() };
		}
		ret = delegate_transfer(state, i, &argument, error);
	}
	return ret;
}

template <typename Step> int traced(EventTracer *tracer, const char *name, Step step)
{
	EventTracerEntry entry =
		event_tracer_start_profiling_delegate(tracer, name, NO_DEBUG_HANDLE);
	int ret = step();

	event_tracer_end_profiling_delegate(tracer, entry);
	return ret;
}

/*
 * An event for each step, known by its node's name or else by its number. The NPU's clock is not the
 * host's, so the first step is placed at @origin, and the NPU's ticks count as the host's.
 */
void log_steps(const delegate *state, EventTracer *tracer, et_timestamp_t origin,
	       const neutron_profile_record *records, int count)
{
	const char *name = delegate_next_step_name(state, nullptr);

	for (int i = 0; i < count; i++) {
		const neutron_profile_record &record = records[i];

		if (i)
			origin += uint32_t(record.start.time - records[i - 1].start.time);
		event_tracer_log_profiling_delegate(
			tracer, name, name ? NO_DEBUG_HANDLE : DebugHandle(i), origin,
			origin + uint32_t(record.stop.time - record.start.time), &record,
			sizeof(record));
		if (name)
			name = delegate_next_step_name(state, name);
	}
}

int run_traced(delegate *state, EventTracer *tracer, neutron_error *error)
{
	EventTracerEntry entry =
		event_tracer_start_profiling_delegate(tracer, "neutron_run", NO_DEBUG_HANDLE);
	const neutron_profile_record *records = nullptr;
	int ret = delegate_run(state, error);

	if (!ret && tracer)
		ret = delegate_get_profile(state, &records, error);
	event_tracer_end_profiling_delegate(tracer, entry, records,
					    ret > 0 ? ret * sizeof(*records) : 0);
	if (ret > 0)
		log_steps(state, tracer, entry.start_time, records, ret);
	return ret < 0 ? ret : 0;
}

int call(delegate *state, EventTracer *tracer, Span<EValue *> args, neutron_error *error)
{
	int inputs = delegate_count_inputs(state, args.size(), error);
	int ret = inputs < 0 ? inputs : 0;

	if (!ret)
		ret = traced(tracer, "neutron_inputs",
			     [&] { return transfer(state, args, 0, inputs, error); });
	if (!ret)
		ret = run_traced(state, tracer, error);
	if (!ret)
		ret = traced(tracer, "neutron_outputs",
			     [&] { return transfer(state, args, inputs, args.size(), error); });
	return ret;
}

class NeutronBackend final : public BackendInterface
{
      public:
	/* A missing device is reported by init(), which can say why. */
	bool is_available() const override
	{
		return true;
	}

	Result<DelegateHandle *> init(BackendInitContext &context, FreeableBuffer *processed,
				      ArrayRef<CompileSpec> specs) const override
	{
		std::unique_ptr<Handle> handle(new (std::nothrow) Handle);
		neutron_error error;
		int ret;

		if (!handle || !handle->state)
			return Error::MemoryAllocationFailed;

		handle->payload = processed;
		ret = configure(*handle, context, specs, &error);
		if (!ret)
			ret = load(*handle, 0, &error);
		if (ret && ret != -ENOTUNIQ)
			return report(ret, error);
		return handle.release();
	}

	Error execute(BackendExecutionContext &context, DelegateHandle *opaque,
		      Span<EValue *> args) const override
	{
		Handle &handle = *static_cast<Handle *>(opaque);
		neutron_error error;
		int ret = handle.payload ? load(handle, args.size(), &error) : 0;

		if (!ret)
			ret = call(handle.state.get(), context.event_tracer(), args, &error);
		return ret ? report(ret, error) : Error::Ok;
	}

	void destroy(DelegateHandle *handle) const override
	{
		delete static_cast<Handle *>(handle);
	}
};

NeutronBackend backend;

[[maybe_unused]] const Error registered = register_backend({ "NeutronBackend", &backend });

} // namespace

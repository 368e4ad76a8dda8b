// The stand-in driver: streams and events.
#include "streams.hpp"

using namespace emulator;

struct CUevent_st : Owned {
    Clock clock;
    uint64_t capture_id = 0;
};

namespace
{

struct Queued {
    Stamp stamp;
    Work work;
};

struct Timeline {
    std::list<Queued> queue;
    Clock host; // what the host has waited for
    std::map<std::pair<CUcontext, std::thread::id>, CUstream> defaults;
    uint64_t streams_made = 0;
};

Timeline &timeline()
{
    static auto &only = *new Timeline;
    return only;
}

bool covers(const Clock &clock, Stamp stamp)
{
    const auto found = clock.find(stamp.stream);
    return stamp.tick <= (found == clock.end() ? 0 : found->second);
}

void merge(Clock &into, const Clock &other)
{
    for (const auto &[stream, tick] : other)
        if (!covers(timeline().host, {stream, tick}) && !covers(into, {stream, tick}))
            into[stream] = tick;
}

bool is_legacy(const CUstream_st &stream)
{
    return &stream == &resolve(CU_STREAM_LEGACY);
}

// Applies the legacy stream's rules before something joins `stream`.
CUresult prepare(CUstream_st &stream)
{
    if (stream.outlived_context)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (stream.capture)
        return stream.capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
    if (is_held_by_capture(stream))
        die("the legacy stream is used while a blocking stream is being captured");
    if (is_legacy(stream)) {
        for (CUstream other : streams())
            if (other->blocking && other->context == stream.context)
                merge(stream.clock, other->clock);
    } else if (stream.blocking) {
        merge(stream.clock, resolve(CU_STREAM_LEGACY).clock);
    }
    return CUDA_SUCCESS;
}

void finish(const Clock &clock)
{
    merge(timeline().host, clock);
    timeline().queue.remove_if([](const Queued &queued) {
        if (!covers(timeline().host, queued.stamp))
            return false;
        queued.work.run();
        for (const auto &allocation : queued.work.uses)
            allocation->buffer.check();
        return true;
    });
}

CUresult invalidate(CUstream_st &stream, CUresult result)
{
    stream.capture->invalidated = true;
    return result;
}

} // namespace

namespace emulator
{

std::set<CUstream> &streams()
{
    static auto &all = *new std::set<CUstream>;
    return all;
}

CUstream make_stream(CUcontext context, bool blocking)
{
    auto *stream = new CUstream_st{++timeline().streams_made, context, blocking, {}, {}, context->owner(), false};
    return *streams().insert(stream).first;
}

void destroy_streams_of(CUcontext context)
{
    auto &defaults = timeline().defaults;
    for (auto at = defaults.begin(); at != defaults.end();) {
        if (at->first.first == context) {
            streams().erase(at->second);
            delete at->second;
            at = defaults.erase(at);
        } else {
            ++at;
        }
    }
    for (CUstream stream : std::set(streams())) {
        if (stream->owner == context) {
            streams().erase(stream);
            delete stream;
            cp_emulator.live_objects--;
        } else if (stream->context == context) {
            stream->outlived_context = true;
        }
    }
}

CUstream_st &resolve(CUstream stream)
{
    if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
        const auto owner = stream == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id();
        CUstream &made = timeline().defaults[{current_context(), owner}];
        return *(made ? made : made = make_stream(current_context(), true));
    }
    if (!streams().count(stream))
        die("a stream is used that was destroyed, or never made");
    return *stream;
}

bool is_held_by_capture(const CUstream_st &stream)
{
    if (is_legacy(stream))
        for (CUstream other : streams())
            if (other->blocking && other->capture && other->context == stream.context)
                return true;
    return false;
}

bool is_capturing(CUstream stream)
{
    return resolve(stream).capture;
}

CUresult submit(CUstream to, Work work)
{
    CUstream_st &stream = resolve(to);
    DRIVER_TRY(prepare(stream));
    const Stamp stamp{stream.id, ++stream.clock[stream.id]};
    for (const auto &allocation : work.uses) {
        if (allocation->freed)
            die("work uses %zu bytes that were freed", allocation->buffer.bytes);
        // Kernels of any stream may note a fault in host memory.
        if (allocation->on_host)
            continue;
        Stamp &last = stream.capture ? stream.capture->last_uses[allocation.get()] : allocation->last_use;
        if (!covers(stream.clock, last) && !covers(timeline().host, last))
            die("two streams use the same %zu bytes, and neither waits for the other", allocation->buffer.bytes);
        last = stamp;
    }
    if (stream.capture)
        stream.capture->recording->nodes.push_back(std::move(work));
    else
        timeline().queue.push_back({stamp, std::move(work)});
    return CUDA_SUCCESS;
}

CUresult finish_stream(CUstream finished)
{
    CUstream_st &stream = resolve(finished);
    if (stream.capture)
        return invalidate(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    DRIVER_TRY(allow_unsafe_call());
    DRIVER_TRY(prepare(stream));
    finish(stream.clock);
    return CUDA_SUCCESS;
}

void finish_all_work()
{
    cp_emulator.device_waits++;
    Clock all;
    for (const Queued &queued : timeline().queue)
        all[queued.stamp.stream] = queued.stamp.tick;
    finish(all);
}

} // namespace emulator

DRIVER_API cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    DRIVER_ENTER();
    *phStream = make_stream(current_context(), !(Flags & CU_STREAM_NON_BLOCKING));
    cp_emulator.live_objects++;
    return CUDA_SUCCESS;
}

DRIVER_API cuStreamDestroy_v2(CUstream hStream)
{
    const Lock lock;
    if (resolve(hStream).blocking)
        merge(resolve(CU_STREAM_LEGACY).clock, hStream->clock);
    streams().erase(hStream);
    delete hStream;
    cp_emulator.live_objects--;
    return CUDA_SUCCESS;
}

DRIVER_API cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    DRIVER_ENTER();
    *pctx = resolve(hStream).context;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12050
DRIVER_API cuStreamGetCtx_v2(CUstream hStream, CUcontext *pCtx, CUgreenCtx *pGreenCtx)
{
    const Lock lock;
    if (cp_emulator.lacks_newer_calls)
        return CUDA_ERROR_NOT_SUPPORTED;
    DRIVER_TRY(injected_failure());
    const CUstream_st &stream = resolve(hStream);
    if (stream.outlived_context)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    *pCtx = stream.owner;
    *pGreenCtx = stream.context->primary ? reinterpret_cast<CUgreenCtx>(stream.context) : nullptr;
    return CUDA_SUCCESS;
}

DRIVER_API cuStreamGetGreenCtx(CUstream hStream, CUgreenCtx *phCtx)
{
    CUcontext owner = nullptr;
    return cuStreamGetCtx_v2(hStream, &owner, phCtx);
}
#endif

DRIVER_API cuStreamSynchronize(CUstream hStream)
{
    DRIVER_ENTER();
    return finish_stream(hStream);
}

DRIVER_API cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned)
{
    DRIVER_ENTER();
    CUstream_st &stream = resolve(hStream);
    DRIVER_TRY(prepare(stream));
    if (stream.capture && stream.capture->id != hEvent->capture_id)
        return invalidate(stream, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (hEvent->capture_id) {
        for (CUstream other : streams())
            if (other->capture && other->capture->id == hEvent->capture_id)
                stream.capture = other->capture;
        if (!stream.capture)
            return CUDA_ERROR_INVALID_VALUE;
    }
    merge(stream.clock, hEvent->clock);
    return CUDA_SUCCESS;
}

DRIVER_API cuEventCreate(CUevent *phEvent, unsigned)
{
    DRIVER_ENTER();
    *phEvent = new CUevent_st;
    return CUDA_SUCCESS;
}

DRIVER_API cuEventDestroy_v2(CUevent hEvent)
{
    const Lock lock;
    require_alive(hEvent);
    delete hEvent;
    return CUDA_SUCCESS;
}

DRIVER_API cuEventRecord(CUevent hEvent, CUstream hStream)
{
    DRIVER_ENTER();
    CUstream_st &stream = resolve(hStream);
    require_alive(hEvent);
    if (hEvent->owner != stream.owner)
        die("an event is recorded in a stream of another context");
    DRIVER_TRY(prepare(stream));
    hEvent->clock.clear();
    merge(hEvent->clock, stream.clock);
    hEvent->capture_id = stream.capture ? stream.capture->id : 0;
    return CUDA_SUCCESS;
}

DRIVER_API cuEventSynchronize(CUevent hEvent)
{
    DRIVER_ENTER();
    require_alive(hEvent);
    if (hEvent->capture_id)
        die("the host waits for an event that was recorded in a capture");
    DRIVER_TRY(allow_unsafe_call());
    finish(hEvent->clock);
    return CUDA_SUCCESS;
}

DRIVER_API cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData)
{
    DRIVER_ENTER();
    return submit(hStream, {[=] { fn(userData); }, {}});
}

DRIVER_API cuCtxSynchronize()
{
    DRIVER_ENTER();
    finish_all_work();
    return CUDA_SUCCESS;
}

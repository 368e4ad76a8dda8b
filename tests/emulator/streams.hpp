// The stand-in driver's streams, events and graphs.
#pragma once

#include "driver.hpp"
#include <thread>

namespace emulator
{

// For each stream, how much of its work lies before some point.
using Clock = std::map<uint64_t, uint64_t>;

// What a graph and its instances share.
struct Recording {
    std::vector<Work> nodes;
    std::vector<std::shared_ptr<CUuserObject_st>> objects;
};

} // namespace emulator

struct CUgraph_st {
    std::shared_ptr<emulator::Recording> recording = std::make_shared<emulator::Recording>();
    uint64_t id = 0;
    bool invalidated = false;
    std::map<const emulator::Allocation *, emulator::Stamp> last_uses;
};

struct CUstream_st {
    uint64_t id;
    CUcontext context;
    bool blocking; // keeps in order with the legacy stream
    emulator::Clock clock;
    CUgraph capture;
    CUcontext owner; // of its context
    bool outlived_context;
};

namespace emulator
{

// Streams that exist, the default ones included.
std::set<CUstream> &streams();
CUstream make_stream(CUcontext context, bool blocking);
CUstream_st &resolve(CUstream stream);
// Whether this is the legacy stream, and a capture forbids its use.
bool is_held_by_capture(const CUstream_st &stream);

} // namespace emulator

"""PyTorch's tensors. Whatever records or transforms PyTorch's operations sees a call as the operator cudaprims::run."""

import functools
import operator
import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from ._framework import BAD_INDEX, Call, Framework, Shape, is_wasteful
from ._types import INT64, TYPES, Array, DType, Type

SIGNED_OF_SIZE = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def _no(*_: object) -> bool:
    return False


# These are private, so a PyTorch that lacks one must still work.
_internals: Any = torch._C
_dispatch_modes = getattr(_internals, "_len_torch_dispatch_stack", _no)
_is_transforming = getattr(_internals, "_are_functorch_transforms_active", _no)
_is_jit_tracing = getattr(_internals, "_is_tracing", _no)
_is_compiling = getattr(getattr(torch, "compiler", None), "is_compiling", _no)
_current_gpu = getattr(_internals, "_cuda_getDevice", torch.cuda.current_device)
# The allocators of compiled code make ordinary tensors, in a third of the time of torch.empty.
_guards = getattr(getattr(_internals, "_dynamo", None), "guards", None)
_empty_on_current_gpu = getattr(_guards, "_empty_strided_cuda", None)


def _empty_on_host(shape: Shape, _strides: Shape, dtype: DType) -> Array:
    return torch.empty(shape, dtype=dtype, device="cpu")


def _is_watched() -> bool:
    return bool(_dispatch_modes() or _is_transforming())


def _loses_gradient(tensor: Array) -> bool:
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None


class Torch(Framework):
    name = "PyTorch"
    xp = torch
    array_type = torch.Tensor
    export = staticmethod(to_dlpack)
    allocate_on_host = staticmethod(getattr(_guards, "_empty_strided_cpu", _empty_on_host))
    # These are all written in C, for speed.
    state_tests = (
        (_dispatch_modes, 0),
        (functools.partial(vars(forward_ad).get, "_current_level"), -1),
        *([(_is_jit_tracing, False)] if hasattr(torch.jit, "trace") else []),
    )
    input_tests = ((operator.attrgetter("requires_grad"), False), (torch.Tensor.is_neg, False))
    # Autograd must learn that a tensor which it may have saved is overwritten.
    output_tests = ((getattr(torch.autograd.graph, "increment_version", _no), None),)

    def __init__(self) -> None:
        super().__init__({name: getattr(torch, name) for name in TYPES if hasattr(torch, name)})

    @staticmethod
    def allocate_on_gpu(shape: Shape, strides: Shape, dtype: DType, device: int) -> Array:
        if _empty_on_current_gpu and device == _current_gpu():
            return _empty_on_current_gpu(shape, strides, dtype)
        return torch.empty(shape, dtype=dtype, device=f"cuda:{device}")

    @staticmethod
    def current_stream(device: int) -> int:
        return int(torch.cuda.current_stream(device).cuda_stream)

    def fit(self, item: Type) -> Type:
        return item if item.name in self.dtypes else INT64

    def sum_type(self, item: Type) -> Type:
        """PyTorch has next to no arithmetic on uint64, so its own sums of narrower integers are all int64."""
        return INT64 if item.kind == "u" and item.size < 8 else super().sum_type(item)

    def type_of(self, dtype: DType) -> Type | None:
        if not isinstance(dtype, torch.dtype):
            raise TypeError(f"dtype must be a torch.dtype for a tensor, not {dtype!r}")
        return self.types.get(dtype)

    def accept(self, array: Array, name: str, *, gives_values: bool) -> Array:
        if array.layout != torch.strided or array.is_nested:
            raise TypeError(f"{name} is a sparse or nested tensor; give its values, and offsets=")
        if not (array.is_cuda or array.is_cpu or array.is_meta):
            raise TypeError(f"{name} is on {array.device}, which is neither the host nor a CUDA GPU")
        if not _is_compiling() and _is_jit_tracing():
            raise RuntimeError("torch.jit.trace cannot record cudaprims; use torch.compile or torch.export")
        if gives_values and _loses_gradient(array):
            raise RuntimeError(
                f"{name} requires a gradient, which cudaprims does not compute; use {name}.detach() or "
                "torch.no_grad(), or gather from it with the indices of a detached tensor"
            )
        return array.detach() if array.requires_grad else array

    def convert(self, value: Any, like: Array) -> Array:
        # Python's floats are doubles, which PyTorch would round to its default type.
        if isinstance(value, (int, float)):
            dtype = torch.float64 if isinstance(value, float) else None
            return torch.full((), value, dtype=dtype, device=like.device)
        if not _is_compiling() and isinstance(value, sys.modules["numpy"].ndarray):
            # PyTorch takes NumPy's memory only if it is writable, in the machine's byte order, and runs forwards.
            value = value.astype(value.dtype.newbyteorder("="), order="C")
        is_sent_later = like.is_cuda and not (_is_compiling() or _is_watched())
        device = "cpu" if is_sent_later else like.device
        tensor = torch.as_tensor(value, device=device)
        if tensor.is_floating_point() and not hasattr(value, "dtype"):
            tensor = torch.as_tensor(value, dtype=torch.float64, device=device)
        if not is_sent_later:
            return tensor
        if torch.cuda.is_current_stream_capturing():
            raise RuntimeError("a CUDA graph cannot keep a list or a NumPy array; make it a tensor before the capture")
        return tensor.pin_memory().to(like.device, non_blocking=True)  # a copy from other memory would wait

    def check_writable(self, out: Array) -> None:
        if _is_compiling():
            return
        if out.numel() and any(step == 0 and length > 1 for step, length in zip(out.stride(), out.shape, strict=True)):
            raise ValueError("out is an expanded tensor, whose items share memory")
        if out.is_inference() and not torch.is_inference_mode_enabled():
            raise ValueError("out is an inference tensor, which is read-only outside torch.inference_mode()")

    def device_of(self, array: Array) -> object:
        return array.device

    def empty(self, like: Array, shape: Shape, dtype: DType) -> Array:
        return like.new_empty(shape, dtype=dtype)

    def is_empty(self, shape: Shape) -> bool:
        """A length that depends on the data is unknown to a tracer. The library takes 0 there too."""
        if not _is_compiling():
            return 0 in shape
        from torch.fx.experimental.symbolic_shapes import statically_known_true

        return any(statically_known_true(length == 0) for length in shape)

    def arange(self, like: Array, count: int, dtype: DType) -> Array:
        return torch.arange(count, dtype=dtype, device=like.device)

    def enclose(self, offsets: Array, end: int) -> Array:
        return torch.cat((offsets.new_zeros(1), offsets, offsets.new_full((1,), end)))

    def where(self, condition: Array, chosen: Array, otherwise: Array | int) -> Array:
        """Up to version 2.11 at least, PyTorch chooses among wide unsigned integers only as signed ones."""
        signed = None if chosen.dtype.is_signed else SIGNED_OF_SIZE.get(chosen.element_size())
        if signed is None or isinstance(otherwise, int):
            return torch.where(condition, chosen, otherwise)
        return torch.where(condition, chosen.view(signed), otherwise.view(signed)).view(chosen.dtype)

    def count_from_start(self, indices: Array, length: int) -> Array:
        if _is_compiling():
            return super().count_from_start(indices, length)
        return torch.threshold_(torch.add(indices, indices < 0, alpha=length), -1, BAD_INDEX)  # three kernels, not five

    def cast(self, array: Array, item: Type) -> Array:
        dtype = self.dtypes[item.name]
        return array if array.dtype == dtype else array.to(dtype)

    def permute(self, array: Array, axes: Sequence[int]) -> Array:
        return array.permute(axes)

    def is_contiguous(self, array: Array) -> bool:
        return bool(array.is_contiguous())

    def contiguous(self, array: Array) -> Array:
        """A lazily conjugated or negated view does not hold its values."""
        return array.resolve_conj().resolve_neg().contiguous()

    def item_size(self, array: Array) -> int:
        return int(array.element_size())

    def read_count(self, count: Array) -> int:
        if not _is_compiling() and count.is_cuda and torch.cuda.is_current_stream_capturing():
            raise RuntimeError("the result's length depends on the data, so in a CUDA graph it needs size=")
        length: int = count.item()
        return length

    def shorten(self, array: Array, length: int) -> Array:
        if type(length) is int and not _is_compiling():
            shape = array.shape
            array.resize_(length, *shape[1:])  # which keeps the memory, and is quicker than a slice
            return array.clone() if is_wasteful(length, shape[0], array.element_size() * array.stride(0)) else array
        torch._check(length >= 0)
        torch._check(length <= array.shape[0])
        return array[:length].clone()

    def write(self, out: Array, result: Array) -> None:
        out.copy_(result)

    def run(self, call: Call, inputs: Sequence[Array | None], outputs: Sequence[Array | None]) -> Sequence[Array]:
        x: Array = inputs[0]
        if (
            _is_compiling()
            or _is_watched()
            or x.is_meta
            or any(tensor is not None and type(tensor) is not torch.Tensor for tensor in inputs)
        ):
            torch.ops.cudaprims.run(list(call), *inputs, *outputs)
            return outputs
        return super().run(call, inputs, outputs)


TORCH = Torch()


def _run(call: list[int], *tensors: Array) -> None:
    # Trailing arguments that are None may be left out.
    arrays = (*tensors, None, None)
    inputs = [None if tensor is None else tensor.contiguous() for tensor in arrays[:3]]
    Framework.run(TORCH, Call(*call), inputs, arrays[3:6])


# The caller makes the outputs, so a tracer needs no rule for their shapes.
_operators: Any = torch.library.Library("cudaprims", "DEF")
_operators.define(
    "run(SymInt[] call, Tensor x, Tensor? other, Tensor? offsets, "
    "Tensor(a!) first, Tensor(b!)? second, Tensor(c!)? third) -> ()"
)
_operators.impl("run", _run, "CPU")
_operators.impl("run", _run, "CUDA")
_operators.impl("run", lambda *_: None, "Meta")

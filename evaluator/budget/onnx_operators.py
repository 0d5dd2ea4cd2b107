"""What each ONNX operator costs: two FLOPs per multiply-add in the products, and nothing for the rest."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

Shape = tuple[int, ...]


class Call(NamedTuple):
    inputs: Sequence[Shape]
    """An input that is left out has the empty shape."""
    output: Shape
    attributes: Mapping[str, Any]


def _convolution(kernel: int) -> Callable[[Call], int]:
    return lambda call: prod(call.output) * prod(call.inputs[kernel][1:])


def _transposed_convolution(call: Call) -> int:
    return prod(call.inputs[0]) * prod(call.inputs[1][1:])


def _matrix_product(call: Call) -> int:
    return prod(call.output) * call.inputs[0][-1]


def _gemm(call: Call) -> int:
    return prod(call.inputs[0]) * call.output[1]


def _recurrent(call: Call) -> int:
    steps_and_batch, weights, recurrence = call.inputs[0][:2], call.inputs[1], call.inputs[2]
    return prod(steps_and_batch) * (prod(weights) + prod(recurrence))


def _attention(call: Call) -> int:
    keys = call.inputs[1][-2] + sum(past[-2] for past in call.inputs[4:5] if past)
    return (prod(call.inputs[0]) + prod(call.output)) * keys


def _einsum(call: Call) -> int:
    """Operands are taken in pairs from the left. A pair that sums nothing is element-wise."""
    left, arrow, right = call.attributes["equation"].decode().replace(" ", "").partition("->")
    terms = [_axes(term, shape) for term, shape in zip(left.split(","), call.inputs, strict=True)]
    kept = set(right) if arrow else {letter for letter in left if left.count(letter) == 1}
    total, held = 0, terms[0]
    for position, term in enumerate(terms[1:], 2):
        both = {axis: max(held.get(axis, 1), term.get(axis, 1)) for axis in held | term}
        needed = kept.union(*terms[position:])
        held = {axis: size for axis, size in both.items() if axis in needed or axis.startswith(".")}
        total += prod(both.values()) if len(held) < len(both) else 0
    return total


def _axes(term: str, shape: Shape) -> dict[str, int]:
    before, _, after = term.partition("...")
    spread = [f".{back}" for back in range(len(shape) - len(before) - len(after), 0, -1)]
    return dict(zip([*before, *spread, *after], shape, strict=True))


MULTIPLY_ADDS: dict[str, Callable[[Call], int]] = {
    "Attention": _attention,
    "Conv": _convolution(1),
    "ConvInteger": _convolution(1),
    "ConvTranspose": _transposed_convolution,
    "DeformConv": _convolution(1),
    "Einsum": _einsum,
    "GRU": _recurrent,
    "Gemm": _gemm,
    "LSTM": _recurrent,
    "MatMul": _matrix_product,
    "MatMulInteger": _matrix_product,
    "QLinearConv": _convolution(3),
    "QLinearMatMul": _matrix_product,
    "RNN": _recurrent,
}
RECURRENT = frozenset({"GRU", "LSTM", "RNN"})


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHAPE_ARITHMETIC = _names("""
    Abs Add And Cast CastLike Ceil Clip Concat Constant ConstantOfShape CumSum Div Equal Expand Flatten
    Floor Gather GatherElements GatherND Greater GreaterOrEqual Identity Less LessOrEqual Max Min Mod Mul
    Neg NonZero Not Or Pad Pow Range Reciprocal ReduceMax ReduceMin ReduceProd ReduceSum Reshape Round
    ScatterElements ScatterND Sign Slice Split Sqrt Squeeze Sub Sum Tile Transpose Unsqueeze Where Xor
""")
"""What exporters compute sizes with. The counter works these out where their inputs are known."""

FREE = SHAPE_ARITHMETIC | _names("""
    Acos Acosh AffineGrid ArgMax ArgMin Asin Asinh Atan Atanh AveragePool BatchNormalization Bernoulli
    BitCast BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Celu CenterCropPad Col2Im Compress
    ConcatFromSequence Cos Cosh CumProd DepthToSpace DequantizeLinear Dropout DynamicQuantizeLinear Elu Erf
    Exp Expm1 EyeLike GeGLU Gelu GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample GroupNormalization
    HardSigmoid HardSwish Hardmax InstanceNormalization IsInf IsNaN LRN LayerNormalization LeakyRelu Log
    Log1p LogSoftmax LpNormalization LpPool MaxPool MaxRoiPool MaxUnpool Mean MeanVarianceNormalization Mish
    Multinomial NonMaxSuppression OneHot Optional OptionalGetElement OptionalHasElement PRelu QuantizeLinear
    RMSNormalization RandomNormal RandomNormalLike RandomUniform RandomUniformLike ReduceL1 ReduceL2
    ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare Relu Resize ReverseSequence RoiAlign
    RotaryEmbedding Scatter Selu SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert
    SequenceLength Shape Shrink Sigmoid Sin Sinh Size Softmax Softplus Softsign SpaceToDepth SplitToSequence
    SwiGLU Swish Tan Tanh TensorScatter ThresholdedRelu TopK Trilu Unique Upsample
""")


class StandIn(NamedTuple):
    """The standard operator with the same shapes and cost, and which of the inputs it takes."""

    operator: str
    inputs: slice


_FIRST, _FIRST_TWO, _QUANTISED_PAIR = slice(1), slice(2), slice(0, 4, 3)

MICROSOFT_STAND_INS = {
    "DynamicQuantizeMatMul": StandIn("MatMul", _FIRST_TWO),
    "FusedConv": StandIn("Conv", _FIRST_TWO),
    "FusedGemm": StandIn("Gemm", _FIRST_TWO),
    "MatMulIntegerToFloat": StandIn("MatMul", _FIRST_TWO),
    "QGemm": StandIn("Gemm", _QUANTISED_PAIR),
    "QLinearAdd": StandIn("Add", _QUANTISED_PAIR),
    "QLinearAveragePool": StandIn("AveragePool", _FIRST),
    "QLinearConcat": StandIn("Concat", slice(2, None, 3)),
    "QLinearGlobalAveragePool": StandIn("GlobalAveragePool", _FIRST),
    "QLinearMul": StandIn("Mul", _QUANTISED_PAIR),
} | dict.fromkeys(
    _names("BiasGelu FastGelu Gelu QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QuickGelu"),
    StandIn("Identity", _FIRST),
)
"""What onnxruntime's quantiser and optimiser write, in the domain com.microsoft."""

# SPDX-License-Identifier: MIT
"""Each operator's maker of cases, and the types of the data that it is tried on."""

from collections.abc import Callable
from functools import partial

import arithmetic
import movement
import operators
from draw import Draw
from model import Case

TYPES = {'8': 'int8', 'u': 'uint8', 'f': 'float32', 'i': 'int32', 'l': 'int64', 'b': 'bool', 's': 'int16', 'h': 'float16'}


def types(letters: str) -> list[str]:
    return [TYPES[letter] for letter in letters]


OPERATORS: dict[str, tuple[Callable[[Draw], Case | None], list[str]]] = {
    "ABS": (operators.rescaling, types("8fi")),
    "ADD": (partial(operators.add,table="AddOptions"), types("8ufil")),
    "ADD_N": (arithmetic.add_n, types("fi")),
    "ARG_MAX": (partial(arithmetic.arg_extreme,table="ArgMaxOptions"), types("8ufib")),
    "ARG_MIN": (partial(arithmetic.arg_extreme,table="ArgMinOptions"), types("8ufib")),
    "AVERAGE_POOL_2D": (operators.pool, types("8uf")),
    "BATCH_MATMUL": (arithmetic.matmul, types("8f")),
    "BATCH_TO_SPACE_ND": (partial(movement.blocks,sampling=False), types("8ufl")),
    "BROADCAST_TO": (movement.broadcast, types("8fl")),
    "CAST": (arithmetic.cast, types("8ufilbsh")),
    "CEIL": (operators.rescaling, types("f")),
    "CONCATENATION": (operators.concatenation, types("8ufilb")),
    "CONV_2D": (partial(operators.convolution,depthwise=False), types("8uf")),
    "COS": (operators.rescaling, types("f")),
    "CUMSUM": (arithmetic.cumsum, types("fil")),
    "DEPTHWISE_CONV_2D": (partial(operators.convolution,depthwise=True), types("8uf")),
    "DEPTH_TO_SPACE": (partial(movement.depth,table="DepthToSpaceOptions"), types("8ufl")),
    "DEQUANTIZE": (operators.dequantize, types("8ush")),
    "DIV": (partial(arithmetic.division,table="DivOptions"), types("ufi")),
    "ELU": (operators.rescaling, types("8f")),
    "EQUAL": (arithmetic.comparison, types("8ufilb")),
    "EXP": (arithmetic.exponential, types("8f")),
    "EXPAND_DIMS": (movement.expand_dims, types("8uf")),
    "FILL": (movement.fill, types("8filb")),
    "FLOOR": (operators.rescaling, types("f")),
    "FLOOR_DIV": (arithmetic.division, types("fi")),
    "FLOOR_MOD": (arithmetic.division, types("fil")),
    "FULLY_CONNECTED": (operators.fully_connected, types("8uf")),
    "GATHER": (movement.gather, types("8ufl")),
    "GATHER_ND": (movement.gather_nd, types("8ufl")),
    "GELU": (arithmetic.gelu, types("8uf")),
    "GREATER": (arithmetic.comparison, types("8ufi")),
    "GREATER_EQUAL": (arithmetic.comparison, types("8ufl")),
    "HARD_SWISH": (operators.rescaling, types("8uf")),
    "L2_NORMALIZATION": (arithmetic.l2_normalization, types("8uf")),
    "L2_POOL_2D": (operators.pool, types("f")),
    "LEAKY_RELU": (operators.leaky_relu, types("8uf")),
    "LESS": (arithmetic.comparison, types("8ufi")),
    "LESS_EQUAL": (arithmetic.comparison, types("8ufl")),
    "LOG": (partial(arithmetic.of_positive,strictly=False), types("8f")),
    "LOGICAL_AND": (arithmetic.comparison, types("b")),
    "LOGICAL_NOT": (operators.rescaling, types("b")),
    "LOGICAL_OR": (arithmetic.comparison, types("b")),
    "LOGISTIC": (partial(operators.curve,scale=1/256,zero_point=-128), types("8uf")),
    "LOG_SOFTMAX": (arithmetic.log_softmax, types("8uf")),
    "MAXIMUM": (operators.extreme, types("8ufil")),
    "MAX_POOL_2D": (operators.pool, types("8uf")),
    "MEAN": (partial(operators.reduction,rescales=True), types("8ufil")),
    "MINIMUM": (operators.extreme, types("8ufil")),
    "MIRROR_PAD": (movement.mirror_pad, types("8ufl")),
    "MUL": (operators.mul, types("8ufil")),
    "NEG": (operators.rescaling, types("fil")),
    "NOT_EQUAL": (arithmetic.comparison, types("8ufilb")),
    "NeutronTable": (arithmetic.table, types("8u")),
    "PACK": (movement.pack, types("8ufil")),
    "PAD": (partial(operators.pad,with_value=False), types("8ufl")),
    "PADV2": (partial(operators.pad,with_value=True), types("8ufi")),
    "POW": (arithmetic.power, types("fi")),
    "PRELU": (operators.prelu, types("8uf")),
    "QUANTIZE": (operators.quantize, types("8ufs")),
    "RANGE": (movement.count_up, types("fil")),
    "RANK": (movement.rank_of, types("f")),
    "REDUCE_ALL": (operators.reduction, types("b")),
    "REDUCE_ANY": (operators.reduction, types("b")),
    "REDUCE_MAX": (operators.reduction, types("8ufil")),
    "REDUCE_MIN": (operators.reduction, types("8ufil")),
    "REDUCE_PROD": (arithmetic.product, types("8fil")),
    "RELU": (operators.rescaling, types("8uf")),
    "RELU6": (operators.rescaling, types("8uf")),
    "RELU_0_TO_1": (operators.rescaling, types("8uf")),
    "RELU_N1_TO_1": (operators.rescaling, types("8uf")),
    "RESHAPE": (operators.reshape, types("8ui")),
    "RESIZE_BILINEAR": (partial(operators.resize,table="ResizeBilinearOptions"), types("8uf")),
    "RESIZE_NEAREST_NEIGHBOR": (partial(operators.resize,table="ResizeNearestNeighborOptions"), types("8uf")),
    "REVERSE_V2": (movement.reverse, types("8fl")),
    "ROUND": (operators.rescaling, types("f")),
    "RSQRT": (arithmetic.of_positive, types("8f")),
    "SELECT": (partial(arithmetic.select,broadcasts=False), types("8fl")),
    "SELECT_V2": (partial(arithmetic.select,broadcasts=True), types("8fib")),
    "SHAPE": (movement.shape_of, types("8f")),
    "SIGN": (operators.rescaling, types("fi")),
    "SIN": (operators.rescaling, types("f")),
    "SLICE": (movement.any_slice, types("8ufl")),
    "SOFTMAX": (operators.softmax, types("8uf")),
    "SPACE_TO_BATCH_ND": (partial(movement.blocks,sampling=True), types("8ufl")),
    "SPACE_TO_DEPTH": (partial(movement.depth,table="SpaceToDepthOptions"), types("8ufl")),
    "SPLIT": (operators.split, types("8uf")),
    "SPLIT_V": (movement.split_unevenly, types("8i")),
    "SQRT": (arithmetic.of_positive, types("f")),
    "SQUARE": (operators.rescaling, types("f")),
    "SQUARED_DIFFERENCE": (arithmetic.squared_difference, types("8fi")),
    "SQUEEZE": (movement.squeeze, types("8uf")),
    "STRIDED_SLICE": (operators.strided_slice, types("8uib")),
    "SUB": (partial(operators.add,table="SubOptions"), types("8ufil")),
    "SUM": (arithmetic.total, types("8ufil")),
    "TANH": (partial(operators.curve,scale=1/128,zero_point=0), types("8uf")),
    "TFLite_Detection_PostProcess": (arithmetic.detection, types("uf")),
    "TILE": (movement.tile, types("8ufl")),
    "TOPK_V2": (arithmetic.top, types("8ufil")),
    "TRANSPOSE": (operators.transpose, types("8ufl")),
    "TRANSPOSE_CONV": (operators.transpose_conv, types("8uf")),
    "UNPACK": (movement.unpack, types("8ufi")),
    "ZEROS_LIKE": (operators.rescaling, types("fil")),
}

# Their float32 results depend on the order of a sum, or on whose exp() or sin() computes them.
APPROXIMATE = {"ADD_N","BATCH_MATMUL","COS","CUMSUM","ELU","EXP","GELU","LOG","LOGISTIC","LOG_SOFTMAX","MEAN","POW","REDUCE_PROD","SIN","SOFTMAX","SUM","TANH","TRANSPOSE_CONV"}

# The reference resolver leaves these out, so they are compared with the default one's kernels.
UNLISTED = {"CEIL", "CUMSUM", "ELU", "ROUND"}

# SPDX-License-Identifier: MIT
"""usage: share.py LIBRARY CORPUS REPORT

Time all that the CPU does for yolov8n, from a 1080p NV12 frame to boxes, beside OpenCV, LiteRT with
XNNPACK, and NMSBoxes. The NPU's outputs for the frame are computed beforehand, by the plain model.
"""

import ctypes
import json
import sys
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

TURNS = 20
RUNS_IN_A_TURN = 10
STAGES = ("frame", "operators", "boxes")
PICTURE_SIDE = 320
INPUT_SHAPE = (1, 640, 640, 3)
# XNNPACK is not exact. One step of the output is 7.6 pixels of the frame.
MOST_PIXELS_APART = 16


def address(array):
    return ctypes.c_void_p(array.ctypes.data)


def npu_outputs(corpus, image, wanted):
    """NXP's converter names each after the plain model's tensor that it reshapes."""
    plain = Interpreter(
        str(corpus / "plain/yolov8n.tflite"),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=True,
    )
    plain.allocate_tensors()
    plain.set_tensor(plain.get_input_details()[0]["index"], image)
    plain.invoke()
    indices = {detail["name"]: detail["index"] for detail in plain.get_tensor_details()}
    for detail in wanted:
        tensor = plain.get_tensor(indices[detail["name"].removesuffix("/reshape")])
        yield tensor.reshape(detail["shape"])


def image_from(stage):
    stage.restype = ctypes.POINTER(ctypes.c_uint8)
    return np.ctypeslib.as_array(stage(), INPUT_SHAPE)


def time_stages(stages):
    marks = [time.perf_counter_ns()]
    for stage in stages:
        stage()
        marks.append(time.perf_counter_ns())
    return np.diff(marks) / 1e3


def set_up(library, corpus):
    """The stages of each contender, once both have been seen to find the same boxes."""
    picture = np.fromfile(corpus / "inputs/skigirl_320x320.rgb", np.uint8)
    library.set_up(bytes(corpus / "tails/yolov8n.virt.tflite"), address(picture), PICTURE_SIDE)
    image = image_from(library.our_frame)
    if np.abs(image.astype(int) - image_from(library.peer_frame)).mean() > 1.5:
        raise SystemExit("the two make different inputs of the frame")

    tail = Interpreter(str(corpus / "tails/yolov8n.plain.tflite"), num_threads=1)
    tail.allocate_tensors()
    if not any(op["op_name"] == "DELEGATE" for op in tail._get_ops_details()):
        raise SystemExit("XNNPACK took no part of the model")
    inputs = tail.get_input_details()
    for index, tensor in enumerate(npu_outputs(corpus, image, inputs)):
        tail.set_tensor(inputs[index]["index"], tensor)
        library.set_tail_input(index, address(tensor), ctypes.c_size_t(tensor.nbytes))
    library.set_tail_input(len(inputs), b"\0", ctypes.c_size_t(1))
    output = address(tail.tensor(tail.get_output_details()[0]["index"])())

    our_box, peer_box = (ctypes.c_float * 4)(), (ctypes.c_float * 4)()
    contenders = {
        "neutron": (library.our_frame, library.our_operators, lambda: library.our_boxes(our_box)),
        "peers": (library.peer_frame, tail.invoke, lambda: library.peer_boxes(peer_box, output)),
    }
    counts = [[stage() for stage in stages][-1] for stages in contenders.values()]
    apart = np.abs(np.subtract(our_box, peer_box)).max()
    if not counts[0] or counts[0] != counts[1] or apart > MOST_PIXELS_APART:
        raise SystemExit(f"they found {counts} boxes, at {list(our_box)} and {list(peer_box)}")
    return contenders


def main(library, corpus, report):
    contenders = set_up(ctypes.CDLL(str(library.resolve())), corpus)
    runs = {name: [] for name in contenders}
    for _ in range(TURNS):
        for name, stages in contenders.items():
            runs[name] += (time_stages(stages) for _ in range(RUNS_IN_A_TURN))

    results = {}
    for name, times in runs.items():
        best = min(times, key=sum)
        results[name] = dict(zip(STAGES, best, strict=True), all=sum(best))
    print(f"{'stage':12}{'ours us':>9}{'peers us':>10}{'ratio':>7}")
    for stage, ours in results["neutron"].items():
        theirs = results["peers"][stage]
        print(f"{stage:12}{ours:9.0f}{theirs:10.0f}{theirs / ours:7.2f}")
    report.write_text(json.dumps({"us": results}, indent=1) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

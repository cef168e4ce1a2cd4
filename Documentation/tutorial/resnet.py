# SPDX-License-Identifier: MIT
"""resnet.py [PICTURE...]: exports ResNet-18, and classifies the pictures on the virtual NPU."""

import sys
from pathlib import Path

import timm
from executorch.runtime import Runtime
from neutron_npu.executorch import export
from PIL import Image
from sklearn.datasets import load_sample_images

model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
pictures = sys.argv[1:] or load_sample_images().filenames
samples = [(prepare(Image.open(path).convert("RGB")).unsqueeze(0),) for path in pictures]

program = export(model, samples, target="virt", verbose=True)
Path("resnet18.pte").write_bytes(program.buffer)
samples[0][0].numpy().tofile("input.bin")

options = {"NeutronBackend": {"device": "sim"}}
method = Runtime.get().load_program(program.buffer, backend_options=options).load_method("forward")
name = timm.data.ImageNetInfo().index_to_description
for path, sample in zip(pictures, samples, strict=True):
    on_npu, in_float = int(method.execute(sample)[0].argmax()), int(model(*sample).argmax())
    print(f"{Path(path).name}: the NPU says {name(on_npu)}; PyTorch says {name(in_float)}")

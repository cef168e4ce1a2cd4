# SPDX-License-Identifier: MIT
"""From a PyTorch model to an ExecuTorch program that runs on the NPU.

Importing this module registers the runtime backend, so `executorch.runtime` can run the result.
"""

from . import _runtime

# The modules below use parts of ExecuTorch that change between releases.
_runtime.check_release()

from ._backend import NeutronBackend  # noqa: E402
from ._export import export  # noqa: E402
from ._partitioner import NXP_DO_NOT_DELEGATE, NeutronPartitioner, Placement  # noqa: E402
from ._quantizer import NeutronQuantizer  # noqa: E402
from ._spec import (  # noqa: E402
    CustomDelegationOptions,
    NeutronTargetSpec,
    generate_neutron_compile_spec,
)

_runtime.register_backend()

__all__ = [
    "NXP_DO_NOT_DELEGATE",
    "CustomDelegationOptions",
    "NeutronBackend",
    "NeutronPartitioner",
    "NeutronQuantizer",
    "NeutronTargetSpec",
    "Placement",
    "export",
    "generate_neutron_compile_spec",
]

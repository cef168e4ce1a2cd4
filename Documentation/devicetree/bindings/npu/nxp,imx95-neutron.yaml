# SPDX-License-Identifier: MIT
%YAML 1.2
---
$id: http://devicetree.org/schemas/npu/nxp,imx95-neutron.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: NXP eIQ Neutron NPU

maintainers:
  - devicetree@vger.kernel.org

description:
  A neural network accelerator, run by firmware on a RISC-V controller. The
  host loads that firmware into the controller's two tightly coupled memories
  and then talks to it through mailbox registers. The NPU's DMA is not cache
  coherent.

properties:
  compatible:
    const: nxp,imx95-neutron

  reg:
    items:
      - description: Control, status and mailbox registers
      - description: The controller's instruction memory
      - description: The controller's data memory

  reg-names:
    items:
      - const: regs
      - const: itcm
      - const: dtcm

  interrupts:
    maxItems: 1

  clocks:
    items:
      - description: Controller and compute cores
      - description: Register interface

  clock-names:
    items:
      - const: core
      - const: apb

  firmware-name:
    description: The controller's ELF image, if it is not NeutronFirmware.elf.
    maxItems: 1

  iommus:
    maxItems: 1

  memory-region:
    description:
      A reusable shared-dma-pool, aligned to 1 MiB, for job buffers when there
      is no IOMMU.
    maxItems: 1

  power-domains:
    maxItems: 1

required:
  - compatible
  - reg
  - reg-names
  - interrupts
  - clocks
  - clock-names

additionalProperties: false

examples:
  - |
    #include <dt-bindings/interrupt-controller/arm-gic.h>

    npu@4ab00000 {
        compatible = "nxp,imx95-neutron";
        reg = <0x4ab00000 0x400>, <0x4ab10000 0x10000>, <0x4ab08000 0x8000>;
        reg-names = "regs", "itcm", "dtcm";
        interrupts = <GIC_SPI 318 IRQ_TYPE_LEVEL_HIGH>;
        clocks = <&scmi_clk 109>, <&scmi_clk 108>;
        clock-names = "core", "apb";
        iommus = <&smmu 0xd>;
        power-domains = <&scmi_devpd 20>;
    };

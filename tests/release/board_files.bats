#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The overlays, the script that chooses one and the config fragment, against Linux 6.12's source.

load helpers

NPU=/soc/npu@4ab00000
SMMU=/soc/bus@49000000/iommu@490d0000
PATH=$TOP/tools/board:$PATH

setup_file() {
	LINUX=$("$TOP/tools/vm/kernel" source)/linux
	export LINUX
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# tree OUTPUT [DTC-OPTION]: mainline's EVK, and then the source on standard input.
tree() {
	{ echo '#include "imx95-19x19-evk.dts"' && cat; } |
		cpp -nostdinc -undef -D__DTS__ -x assembler-with-cpp -I"$LINUX/include" \
			-I"$LINUX/arch/arm64/boot/dts/freescale" | dtc -q "${@:2}" -O dtb -o "$1"
}

# vendor_nodes SMMU-STATUS [PROPERTIES]: as in NXP's trees, with the kernel's own constants.
vendor_nodes() {
	cat <<-END
		&smmu { status = "$1"; };
		&{/soc} {
			core: ${NAMED-imx95-}neutron-remoteproc@4ab00000 {
				compatible = "fsl,imx95-neutron-rproc";
				reg = <0 0x4ab00000 0 4>;
				power-domains = <&scmi_devpd IMX95_PD_NPU>;
			};
			vendor: ${NAMED-imx95-}neutron@4ab00004 {
				compatible = "fsl,imx95-neutron";
				reg = <0 0x4ab00004 0 0x400>;
				fsl,neutron-rproc = <&core>;
				interrupts = <GIC_SPI 318 IRQ_TYPE_LEVEL_HIGH>;
				clocks = <&scmi_clk IMX95_CLK_NPU>, <&scmi_clk IMX95_CLK_NPUAPB>;
				power-domains = <&scmi_devpd IMX95_PD_NPU>;
			};
		};
		&vendor { ${2-} };
	END
}

STREAM='iommus = <&smmu 0xd>;'

# Nothing of the old tree is lost or changed, and NXP's two nodes are disabled.
only_adds_to() {
	run -1 diff <(dtc -q -s -O dts "$1") <(dtc -q -s -O dts new.dtb)
	[ "$(grep -c '^<' <<<"$output")" = 0 ]
	[ "$(fdtget new.dtb $NPU compatible)" = nxp,imx95-neutron ]
	for node in $(fdtget -l new.dtb /soc | grep neutron); do
		[ "$(fdtget new.dtb "/soc/$node" status)" = disabled ]
	done
}

@test "an NPU behind the SMMU keeps its stream, with symbols in the tree or without" {
	for symbols in -@ -q; do
		rm -f new.dtb
		vendor_nodes okay "$STREAM" | tree board.dtb $symbols
		run -0 devicetree board.dtb board.dtb new.dtb
		[[ $output == imx95-neutron-smmu.dtso:* ]]
		[ "$(fdtget new.dtb $NPU iommus)" = "$(fdtget new.dtb $SMMU phandle) 13" ]
		only_adds_to board.dtb
	done
}

# step_3 PATTERN: those commands of the bring-up guide's third step that match.
step_3() {
	"$TOP/tests/support/code-blocks" "$TOP/Documentation/bring-up.rst" sh \
		"Step 3: boot a kernel with this project's driver" | grep -E "$1"
}

@test "an NPU that bypasses the SMMU gets no stream, and keeps its memory pool" {
	NAMED=vendors- vendor_nodes okay 'memory-region = <&linux_cma>;' | tree board.dtb -@
	run -0 devicetree board.dtb board.dtb new.dtb
	[[ $output == imx95-neutron.dtso:*'amounts to root'* ]]
	run -1 fdtget new.dtb $NPU iommus
	[ "$(fdtget new.dtb $NPU memory-region)" = "$(fdtget new.dtb /soc/vendors-neutron@4ab00004 memory-region)" ]
	only_adds_to board.dtb
}

@test "the running tree decides: an SMMU that the boot loader disabled is not used" {
	NAMED='' vendor_nodes okay "$STREAM" | tree board.dtb -@
	NAMED='' vendor_nodes disabled "$STREAM" | tree running.dtb -@
	NEUTRON=$TOP run -0 sh -ec "$(step_3 devicetree)"
	[[ $output == *'the SMMU is disabled'* ]]
	run -1 fdtget board-neutron.dtb $NPU iommus
	fdtget board-neutron.dtb $NPU compatible
	run -0 devicetree --bypass board.dtb
	[[ $output == imx95-neutron.dtso:* ]]
}

@test "a tree without NXP's nodes is refused, unless it is said to be mainline's" {
	tree board.dtb -@ </dev/null
	run -1 devicetree board.dtb board.dtb new.dtb
	[[ $output == *'fused off'*--mainline* && ! -e new.dtb ]]
	devicetree --mainline board.dtb board.dtb new.dtb
	only_adds_to board.dtb
	run -1 devicetree new.dtb
	[[ $output == *'needs no overlay'* ]]
}

@test "neither overlay changes the SMMU" {
	tree board.dtb -@ </dev/null
	for overlay in "$TOP"/kernel/neutron/*.dtso; do
		dtc -q -@ -O dtb -o overlay.dtbo "$overlay"
		fdtoverlay -i board.dtb -o new.dtb overlay.dtbo
		[ "$(fdtget new.dtb $SMMU status)" = disabled ]
		only_adds_to board.dtb
	done
}

@test "what does not fit is refused, and nothing is written" {
	vendor_nodes okay 'iommus = <&smmu 0xe>;' | tree stream.dtb -@
	vendor_nodes okay 'status = "disabled";' | tree disabled.dtb -@
	echo '/ { compatible = "fsl,imx952"; };' | tree other.dtb -@
	echo text >text.dtb
	for case in 'stream:iommus of' 'disabled:is disabled' 'other:another SoC' 'text:not a compiled' \
		'absent:no such file'; do
		run -1 devicetree "${case%:*}.dtb" "${case%:*}.dtb" new.dtb
		[[ $output == *"${case#*:}"* && ! -e new.dtb ]]
	done

	vendor_nodes okay | tree board.dtb -@
	cp board.dtb before.dtb
	run -1 devicetree board.dtb board.dtb board.dtb
	cmp board.dtb before.dtb
}

configure() {
	env -u MAKEFLAGS make -s -C "$LINUX" O="$PWD" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \
		KBUILD_KCONFIG="$PWD/Kconfig" "$@" >/dev/null
}

@test "the fragment gives the module all it needs, and takes away only NXP's driver" {
	fragment=$TOP/kernel/neutron/neutron.config
	# Mainline's Kconfig and defconfig, with the options in which NXP's differ.
	cat "$LINUX/Kconfig" - >Kconfig <<-END
		config IMX_NEUTRON_REMOTEPROC
		    tristate "remoteproc"
		config NEUTRON
		    tristate "driver"
		    depends on IMX_NEUTRON_REMOTEPROC
	END
	cp "$LINUX/arch/arm64/configs/defconfig" .config
	"$LINUX/scripts/config" -e DRM -e DRM_IMX_LCDIF -e NEUTRON -e IMX_NEUTRON_REMOTEPROC -d FTRACE
	sed -Ei '/^CONFIG_DRM_(LIMA|PANFROST|PANTHOR|ETNAVIV|MSM|NOUVEAU|V3D|POWERVR)=/d' .config
	echo '# CONFIG_DRM_MSM is not set' >>.config
	configure olddefconfig
	cp .config stock
	grep -qx CONFIG_NEUTRON=y stock
	run -1 grep -E '^CONFIG_(DRM_ACCEL|DRM_SCHED|TRACEPOINTS)=' stock

	ln -s "$LINUX/scripts/kconfig/merge_config.sh" scripts/kconfig
	NEUTRON=$TOP eval "$(step_3 config | sed 's/^make /configure /')"
	run -1 grep -vxFf .config <(grep ^CONFIG "$fragment")
	for option in $(sed -n 's/^\tselect //p' "$TOP/kernel/neutron/Kconfig") DEV_COREDUMP TRACEPOINTS; do
		grep -q "^CONFIG_$option=[ym]" .config
	done
	[ "$(grep '=y$' stock | grep -vxFf .config | sort | xargs)" = \
		'CONFIG_IMX_NEUTRON_REMOTEPROC=y CONFIG_NEUTRON=y' ]
}

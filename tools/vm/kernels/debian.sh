# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Makes Debian's binary kernel packages, unpacked in package/, usable without installing them.

# Some of these are built in, depending on the release.
GUEST_MODULES=(virtio_pci virtio_console 9p 9pnet_virtio overlay configfs
	drm drm_exec drm_shmem_helper gpu-sched udmabuf vgem vivid)

# keep_module NAME DIRECTORY: copies it there, with all that it depends on.
keep_module() {
	local file dependency

	file=$(find package -name "${1//[-_]/[-_]}.ko.xz")
	[[ $file && ! -e $2/$(basename "$file" .xz) ]] || return 0
	xz -dc "$file" >"$2/$(basename "$file" .xz)"
	for dependency in $(modinfo -F depends "$file" | tr , ' '); do
		keep_module "$dependency" "$2"
	done
}

# adopt_packages RELEASE
adopt_packages() {
	local modules=root/lib/modules/$1-amd64 headers=$PWD/package/usr/src/linux-headers-$1 name

	mv "$(find package -type f -name 'vmlinuz*' -size +1M)" image
	mkdir -p "$modules"
	for name in "${GUEST_MODULES[@]}"; do
		keep_module "$name" "$modules"
	done
	find package \( -name 'modules.builtin*' -o -name modules.order \) -type f \
		-exec cp -t "$modules" {} +
	find package -name '*.ko.xz' -delete

	sed -i "s| /usr/src/| $PWD/package/usr/src/|" "$headers-amd64/Makefile"
	# Type information for modules takes pahole and the kernel's own, and the guest uses none.
	rm -f "$headers-amd64/vmlinux"
	sed -i /CONFIG_DEBUG_INFO_BTF_MODULES/d "$headers-amd64/include/config/auto.conf"
	ln -s "$headers-amd64" build
}

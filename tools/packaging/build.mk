# SPDX-License-Identifier: MIT
# Each part has one list of its files, which both install-PART and uninstall-PART walk.

LDCONFIG ?= /sbin/ldconfig
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
UNITDIR ?= $(PREFIX)/lib/systemd/system
# Neither the kernel nor DKMS looks under /usr/local.
system_prefix = $(if $(filter /usr/local /usr/local/,$(PREFIX)),/usr,$(PREFIX))
FIRMWAREDIR ?= $(system_prefix)/lib/firmware
DKMSDIR ?= $(system_prefix)/src/neutron-$(VERSION)
GSTREAMERDIR ?= $(LIBDIR)/gstreamer-1.0
PYTHON ?= python3
# The folder under the prefix that this Python searches, if there is one.
PYTHONDIR ?= $(firstword $(filter $(PREFIX)/lib/%-packages,$(shell $(PYTHON) -c \
	'import site; print(*site.getsitepackages())' 2>/dev/null)) $(PREFIX)/lib/python3/dist-packages)

PUBLIC_HEADERS := $(wildcard lib/include/neutron/*.h)
MAN_PAGES := $(addprefix $(BUILD)/doc/man/,neutronctl.1 neutron-virtd.1)
FUNCTION_PAGES := $(patsubst %,$(BUILD)/doc/man/%.3,$(shell \
	sed -n 's/^ \* \(neutron_\w*\)() - .*/\1/p' $(PUBLIC_HEADERS)))

define newline


endef

substitutions = $(foreach name,VERSION SOVERSION PREFIX BINDIR LIBDIR INCLUDEDIR,\
	-e 's|@$(name)@|$($(name))|g') \
	-e 's|@LIB_TO_INCLUDE@|$(shell realpath -ms --relative-to='$(LIBDIR)' '$(INCLUDEDIR)')|'

# Each takes the installed path and the source.
install_data = install -D -m 644 $(2) '$(DESTDIR)$(1)'
install_program = install -D -m 755 $(2) '$(DESTDIR)$(1)'
install_link = ln -sf $(2) '$(DESTDIR)$(1)'
install_template = sed $(substitutions) $(2) | $(call install_data,$(1),/dev/stdin)
# A file that takes the place of one of NXP's, which is kept and comes back on uninstall.
install_replacement = tools/packaging/replace install '$(DESTDIR)$(1)' $(2)
uninstall_replacement = tools/packaging/replace uninstall '$(DESTDIR)$(1)'
uninstall_file = $(if $(filter replacement,$(1)),$(call uninstall_replacement,$(2)),rm -f '$(DESTDIR)$(2)')

# $(call put,KIND,PATH,SOURCE) and $(call put_all,KIND,DIRECTORY,SOURCES,PREFIX TO DROP)
put = $(Q)$(if $(filter un%,$@),$(call uninstall_file,$(1),$(2)),$(call install_$(1),$(2),$(3)))$(newline)
put_all = $(foreach file,$(3),$(call put,$(1),$(2)/$(file:$(4)/%=%),$(file)))
# $(call prune,DIRECTORY): removes a folder of our own once it is empty.
prune = $(if $(filter un%,$@),$(Q)[ ! -d '$(DESTDIR)$(1)' ] || \
	find '$(DESTDIR)$(1)' -type d -empty -delete$(newline))

# $(call put_library,NAME): shared and static, with its pkg-config file.
put_library = $(call put,program,$(LIBDIR)/lib$(1).so.$(VERSION),$(BUILD)/lib/lib$(1).so.$(VERSION)) \
	$(call put,link,$(LIBDIR)/lib$(1).so.$(SOVERSION),lib$(1).so.$(VERSION)) \
	$(call put,link,$(LIBDIR)/lib$(1).so,lib$(1).so.$(SOVERSION)) \
	$(call put,data,$(LIBDIR)/lib$(1).a,$(BUILD)/lib/lib$(1).a) \
	$(call put,template,$(LIBDIR)/pkgconfig/$(1).pc,tools/packaging/$(1).pc.in)

# $(call install_if,PART,CONDITION,WHAT IS MISSING)
install_if = if $(2) >/dev/null 2>&1; then $(MAKE) install-$(1); \
	else echo "install-$(1) was left out: it needs $(3)"; fi

USUAL_PARTS := library tools delegate gstreamer python man
PARTS := $(USUAL_PARTS) compat dkms
.PHONY: install uninstall deb $(PARTS:%=install-%) $(PARTS:%=uninstall-%)

install: install-library install-tools
	+$(Q)$(call install_if,delegate,[ $(filter $(LIBDELEGATE),$(ALL)) ],a 64-bit machine)
	+$(Q)$(call install_if,gstreamer,echo 'int main(void) {}' | $(CC) -xc - -o /dev/null \
		$$($(PKG_CONFIG) --libs gstreamer-video-1.0 2>/dev/null || echo -lmissing),GStreamer's headers)
	+$(Q)$(call install_if,python,command -v $(PYTHON),$(PYTHON))
	+$(Q)$(call install_if,man,command -v $(SPHINX_BUILD),$(SPHINX_BUILD))
	$(Q)[ -n '$(DESTDIR)' ] || [ $$(id -u) != 0 ] || $(LDCONFIG)

uninstall: $(USUAL_PARTS:%=uninstall-%)

install-library: $(LIBNEUTRON_SHARED) $(LIBNEUTRON_STATIC) $(RUNNER_SHARED) $(RUNNER_STATIC)
install-library uninstall-library:
	$(call put_library,neutron)
	$(call put_library,neutron-runner)
	$(call put_all,data,$(INCLUDEDIR),$(PUBLIC_HEADERS),lib/include)
	$(call put_all,data,$(INCLUDEDIR),$(wildcard uapi/*/*.h),uapi)
	$(foreach name,NeutronConfig NeutronConfigVersion,$(call put,template,$(strip \
		$(LIBDIR)/cmake/Neutron/$(name).cmake),tools/packaging/$(name).cmake.in))
	$(call prune,$(INCLUDEDIR)/neutron)
	$(call prune,$(LIBDIR)/cmake/Neutron)

install-tools: $(addprefix $(BUILD)/,bin/neutronctl bin/neutron-virtd firmware/neutron-virt.elf \
	lib/libneutron-record.so)
install-tools uninstall-tools:
	$(call put,program,$(LIBDIR)/neutron/libneutron-record.so,$(BUILD)/lib/libneutron-record.so)
	$(call prune,$(LIBDIR)/neutron)
	$(call put_all,program,$(BINDIR),$(addprefix $(BUILD)/bin/,neutronctl neutron-virtd),$(BUILD)/bin)
	$(call put,data,$(FIRMWAREDIR)/neutron-virt.elf,$(BUILD)/firmware/neutron-virt.elf)
	$(call put,data,$(DATADIR)/bash-completion/completions/neutronctl,tools/neutronctl/neutronctl.bash)
	$(call put,data,$(UDEVDIR)/70-neutron.rules,kernel/neutron/70-neutron.rules)
	$(call put,template,$(UNITDIR)/neutron-virtd.service,tools/packaging/neutron-virtd.service.in)

install-delegate: $(DELEGATES)
install-delegate uninstall-delegate:
	$(call put_all,replacement,$(LIBDIR),$(DELEGATES),$(BUILD)/lib)

install-gstreamer: $(GST_PLUGIN)
install-gstreamer uninstall-gstreamer:
	$(call put,program,$(GSTREAMERDIR)/libgstneutron.so,$(GST_PLUGIN))

# The package uses the installed libraries, where a wheel has copies of them.
install-python: python
	$(Q)mkdir -p '$(DESTDIR)$(PYTHONDIR)'
	$(Q)tar -C $(PYTHON_ROOT) -c --exclude __pycache__ --exclude '*.so.$(SOVERSION)' neutron_npu | \
		tar -C '$(DESTDIR)$(PYTHONDIR)' -x --no-same-owner
	$(Q)for name in $(filter %.$(SOVERSION),$(notdir $(PYTHON_LIBRARIES))); do \
		ln -sf "$$(realpath -ms --relative-to='$(PYTHONDIR)/neutron_npu/lib' '$(LIBDIR)')/$$name" \
			'$(DESTDIR)$(PYTHONDIR)/neutron_npu/lib' || exit; done

uninstall-python:
	$(Q)rm -rf '$(DESTDIR)$(PYTHONDIR)/neutron_npu'

install-man: $(MAN_PAGES) $(FUNCTION_PAGES)
install-man uninstall-man:
	$(call put_all,data,$(MANDIR)/man1,$(MAN_PAGES),$(BUILD)/doc/man)
	$(call put_all,data,$(MANDIR)/man3,$(FUNCTION_PAGES),$(BUILD)/doc/man)

# Not part of `install`: it would take the place of NXP's library.
install-compat: $(BUILD)/lib/libNeutronDriver.so
install-compat uninstall-compat:
	$(call put,replacement,$(LIBDIR)/libNeutronDriver.so,$(BUILD)/lib/libNeutronDriver.so)
	$(call put_all,replacement,$(INCLUDEDIR),$(wildcard lib/compat/include/*/*.h),lib/compat/include)
	$(call prune,$(INCLUDEDIR)/neutron)

install-dkms uninstall-dkms:
	$(call put_all,data,$(DKMSDIR),Kbuild $(wildcard kernel/*/Kbuild* kernel/*/*.[ch] uapi/*/*.h),)
	$(call put,template,$(DKMSDIR)/dkms.conf,tools/packaging/dkms.conf.in)
	$(call prune,$(DKMSDIR))

deb:
	$(Q)tools/packaging/make-deb $(BUILD)/deb $(VERSION)

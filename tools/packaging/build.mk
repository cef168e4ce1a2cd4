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

MAN_PAGES := $(addprefix $(BUILD)/doc/man/,neutronctl.1 neutron-virtd.1)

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

PARTS := library tools man compat dkms
.PHONY: install uninstall deb $(PARTS:%=install-%) $(PARTS:%=uninstall-%)

install: install-library install-tools
	+$(Q)if command -v $(SPHINX_BUILD) >/dev/null; then $(MAKE) install-man; \
		else echo "The man pages were left out: $(SPHINX_BUILD) is missing"; fi
	$(Q)[ -n '$(DESTDIR)' ] || [ $$(id -u) != 0 ] || $(LDCONFIG)

uninstall: uninstall-library uninstall-tools uninstall-man

install-library: $(LIBNEUTRON_SHARED) $(LIBNEUTRON_STATIC)
install-library uninstall-library:
	$(call put,program,$(LIBDIR)/libneutron.so.$(VERSION),$(LIBNEUTRON_SHARED).$(VERSION))
	$(call put,link,$(LIBDIR)/libneutron.so.$(SOVERSION),libneutron.so.$(VERSION))
	$(call put,link,$(LIBDIR)/libneutron.so,libneutron.so.$(SOVERSION))
	$(call put,data,$(LIBDIR)/libneutron.a,$(LIBNEUTRON_STATIC))
	$(call put_all,data,$(INCLUDEDIR),$(wildcard lib/include/neutron/*.h),lib/include)
	$(call put_all,data,$(INCLUDEDIR),$(wildcard uapi/*/*.h),uapi)
	$(call put,template,$(LIBDIR)/pkgconfig/neutron.pc,tools/packaging/neutron.pc.in)
	$(foreach name,NeutronConfig NeutronConfigVersion,$(call put,template,$(strip \
		$(LIBDIR)/cmake/Neutron/$(name).cmake),tools/packaging/$(name).cmake.in))
	$(call prune,$(INCLUDEDIR)/neutron)
	$(call prune,$(LIBDIR)/cmake/Neutron)

install-tools: $(addprefix $(BUILD)/,bin/neutronctl bin/neutron-virtd firmware/neutron-virt.elf)
install-tools uninstall-tools:
	$(call put_all,program,$(BINDIR),$(addprefix $(BUILD)/bin/,neutronctl neutron-virtd),$(BUILD)/bin)
	$(call put,data,$(FIRMWAREDIR)/neutron-virt.elf,$(BUILD)/firmware/neutron-virt.elf)
	$(call put,data,$(DATADIR)/bash-completion/completions/neutronctl,tools/neutronctl/neutronctl.bash)
	$(call put,data,$(UDEVDIR)/70-neutron.rules,kernel/neutron/70-neutron.rules)
	$(call put,template,$(UNITDIR)/neutron-virtd.service,tools/packaging/neutron-virtd.service.in)

install-man: $(MAN_PAGES)
install-man uninstall-man:
	$(call put_all,data,$(MANDIR)/man1,$(MAN_PAGES),$(BUILD)/doc/man)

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

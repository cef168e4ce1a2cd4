# SPDX-License-Identifier: MIT
# Powering off is the end of a guest, so this test has one of its own.

load helpers

@test "power-off: the driver ends a running job first" {
	cp "$(compiled "$DEMO_MODEL")" model.tflite
	# Outside the command's process group, both are still there when the guest powers off.
	cat >script <<-'END'
		echo 1 >/sys/kernel/tracing/events/neutron/enable
		neutron-virtd --background --hold
		setsid neutronctl bench model.tflite </dev/null >/dev/null 2>&1 &
		until dmesg | grep -q neutron_boot; do sleep 0.1; done
	END
	"$TOP/tools/vm/run" --no-build --no-device --append tp_printk --timeout 300 --log console \
		-- sh script
	run -0 grep -Eao 'neutron_job_end.* status=[a-z]+|Power down' console
	[[ ${lines[*]} == neutron_job_end*'status=unplugged Power down' ]]
}

# SPDX-License-Identifier: MIT
# Real models give the bytes of TensorFlow Lite's reference kernels through either driver.

load ../helpers

NODE=/dev/accel/accel0
[[ -e $NODE ]] || NODE=/dev/neutron0

@test "golden, in the guest: MLPerf Tiny" {
	gives_golden_bytes "$NODE" mlperf_ad01 mlperf_kws mlperf_resnet8 mlperf_vww
}

@test "golden, in the guest: small models" {
	gives_golden_bytes "$NODE" cifarnet hello_world_int8 micro_speech person_detect
}

@test "golden, in the guest: MobileNet V1 and V2" {
	gives_golden_bytes "$NODE" mobilenet_v1_025_128 mobilenet_v2_224_int8
}

@test "golden, in the guest: detectors" {
	gives_golden_bytes "$NODE" nanodet_m persondetect_160x128 yolov8n
}

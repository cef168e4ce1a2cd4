# SPDX-License-Identifier: MIT
# Published models give LiteRT's outputs through the kernel.

load ../helpers
load ../zoo

@test "zoo, in the guest: a uint8 model, a model with attention and one with a stale signature" {
	matches_zoo /dev/accel/accel0 mobilenet_v1_050_uint8 har_attention presence_hps
}

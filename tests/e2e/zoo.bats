# SPDX-License-Identifier: MIT
# Published models, and small ones that each have one peculiarity, give the outputs of LiteRT's
# reference kernels on sim. guest/zoo.bats runs a few through the kernel.
# shellcheck disable=SC2154

load helpers
load zoo

@test "zoo: legacy uint8 models" {
	matches_zoo sim mobilenet_v1_050_uint8 mobilenet_v2_uint8 inat_insect_uint8 \
		ssd_mobilenet_v1_uint8 deeplab_v3_mnv2_uint8 deeplab_v3_257_uint8
}

@test "zoo: a uint8 model's filters are on the NPU" {
	need_corpus
	run -0 neutronctl compile "$CORPUS/zoo/ssd_mobilenet_v1_uint8.tflite" -o model --json
	holds '[.nodes[] | select(.graph == null).operator] == ["TFLite_Detection_PostProcess"]'
}

@test "zoo: classifiers" {
	matches_zoo sim mobilenet_v1_keras mobilenet_v2_nchw presence_hps mobilefacenet
}

@test "zoo: detectors" {
	matches_zoo sim ssd_mobilenet_v2_fpnlite ssd_mobilenet_v3 ssd_slim yolo_face yolo_fastest \
		blazepose_detector
}

@test "zoo: segmentation, poses and landmarks" {
	matches_zoo sim deeplab_v3_mnv3 yolact movenet_lightning face_landmark iris_landmark \
		hand_landmark
}

@test "zoo: sound and motion" {
	matches_zoo sim mlperf_wakeword rnnoise yamnet birdnet har_attention
}

@test "zoo: models with state compile, and are sent to LiteRT with the operators that need it" {
	local model operator

	need_corpus
	while read -r model operator; do
		run -0 neutronctl compile "$CORPUS/zoo/$model.tflite" -o "$model"
		contains "$output" 'does not run whole' "$operator: " libneutron_delegate.so
		run -0 neutronctl inspect "$model" --json
		# shellcheck disable=SC2016
		holds '.runs_whole == false and any(.unsupported[]; .operator == $name)' \
			--arg name "$operator"
		refuses 'cannot run' neutronctl bench "$model" -d sim
	done <<-END
		wakeword_okay_nabu CALL_ONCE
		wakeword_vad ASSIGN_VARIABLE
		micro_speech_lstm UNIDIRECTIONAL_SEQUENCE_LSTM
		dtln_int8 UNIDIRECTIONAL_SEQUENCE_LSTM
		mnist_lstm UNIDIRECTIONAL_SEQUENCE_LSTM
	END
}

@test "zoo: float, dynamic-range and int16 models get the same advice from compile and from run" {
	local model kind

	need_corpus
	while read -r model kind; do
		refuses "$kind" neutronctl compile "$CORPUS/$model" -o out
		refuses "$kind" neutronctl bench "$CORPUS/$model" -d sim
		contains "$stderr" quantise 'on the CPU with'
	done <<-END
		zoo/dtln_dynamic_range.tflite dynamic-range model
		zoo/nnse_lstm_int16.tflite int16 activations
		plain/hello_world_float.tflite float model
		plain/add.pte float model
	END
}

@test "zoo: every model from NXP's converter passes the runner's check" {
	local model count=0

	need_corpus
	for model in "$CORPUS"/neutron/*/*.{tflite,pte}; do
		[[ -e $model ]] || continue
		run -0 neutronctl inspect "$model" --json
		holds '.runs_whole or (.converted | not)' || fail "$model"
		[[ $(jq .converted <<<"$output") == false ]] || count=$((count + 1))
	done
	((count >= 16))
}

@test "zoo: the small .tflite cases" {
	local model directory options count=0

	need_corpus
	for model in "$CORPUS"/cases/*/model.tflite; do
		directory=${model%/*}
		case ${directory##*/} in
		reduce-sum) continue ;;
		second-signature) options=(--method decode) ;;
		float-conv | float-resize-tail) options=(--tolerance 1e-5) ;;
		*) options=() ;;
		esac
		run -0 neutronctl compile "$model" -o model --json
		holds '.runs_whole' || fail "$model"
		neutronctl run model -d sim "${options[@]}" -i "$directory"/in*.bin \
			--expect "$directory"/out*.bin || fail "$model"
		count=$((count + 1))
	done
	((count >= 39))
}

# The case's own file comes from the reference kernel of LiteRT 1.2.0, whose results for a SUM that
# rescales are no sums. These bytes come from the reference kernel of 2.4.1.
@test "zoo: a SUM that rescales" {
	need_corpus
	neutronctl compile "$CORPUS/cases/reduce-sum/model.tflite" -o model
	neutronctl run model -d sim -i "$CORPUS/cases/reduce-sum/in0.bin" -o .
	[[ $(od -An -v -tx1 out0.bin | tr -d ' \n') == 04fb13fdfa15d5eee5e925f9090dfe0d010ec9fcfc012106f2cf08ec22e8fa0eff360010 ]]
}

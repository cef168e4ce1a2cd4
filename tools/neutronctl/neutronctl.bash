# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Bash completion for neutronctl. Verbs and options come from its --help, so they stay current.

_neutronctl_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]#=}")
}

_neutronctl() {
	local program=${1/#\~/$HOME} verb=${COMP_WORDS[1]}
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}

	if ((COMP_CWORD == 1)) || [[ $verb == help ]]; then
		_neutronctl_offer "$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
		return
	fi

	# Bash splits --option=value into three words.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	case $previous in
	-d | --device) _neutronctl_offer "$(compgen -G '/dev/accel/accel*') sim" ;;
	--resize) _neutronctl_offer 'stretch crop letterbox' ;;
	--variant) _neutronctl_offer 'A B C' ;;
	--target) _neutronctl_offer 'virt imx95 imx943 imx952 imxrt700 mcxn94x' ;;
	*)
		# With no reply, bash completes a file's name.
		COMPREPLY=()
		[[ $word != -* ]] || _neutronctl_offer "$("$program" "$verb" --help 2>/dev/null |
			sed -n 's/^  \(-., \|    \)\(--[a-z_0-9-]*\).*/\2/p')"
		;;
	esac
}

complete -o default -F _neutronctl neutronctl

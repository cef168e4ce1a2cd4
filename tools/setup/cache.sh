# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Downloads and builds that are kept outside the checkout. Nothing here needs root.

CACHE=$(realpath -m "${NEUTRON_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/neutron}")
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# need PROGRAM:PACKAGE...
need() {
	local tool

	for tool; do
		command -v "${tool%:*}" >/dev/null ||
			die "${tool%:*} is missing; install the package ${tool#*:}"
	done
}

# fingerprint FILE...: a short name for their contents.
fingerprint() {
	cat "$@" | sha256sum | cut -c1-12
}

# cached NAME COMMAND...: prints the entry's directory, first running COMMAND in it unless that
# has once succeeded. Entries are made in place, as they hold their own absolute path.
cached() {
	local entry=$CACHE/$1

	shift
	if [[ ! -e $entry/.complete ]]; then
		mkdir -p "$CACHE" 2>/dev/null || die "cannot create $CACHE; set NEUTRON_CACHE"
		(
			set -e
			flock 9
			[[ ! -e $entry/.complete ]] || exit 0
			rm -rf "$entry"
			mkdir "$entry"
			cd "$entry"
			# The variables of a calling make are not meant for a kernel's build.
			unset MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS CPPFLAGS LDFLAGS
			"$@" >&2
			rm -rf .apt
			touch .complete
		) 9>"$entry.lock" </dev/null
	fi
	echo "$entry"
}

# mirror VARIABLE LABEL SUFFIX: the variable's value, or else where this machine's apt gets the
# archive with that label. Before the first apt-get update, only the suite's name tells which it is.
# shellcheck disable=SC2016
mirror() {
	local uri=${!1-}

	[[ $uri ]] || uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $2" | sed -n 1p)
	[[ $uri ]] || uri=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' \
		'Component: main' | sed -En "s/^(bookworm|trixie|(old)*stable)$3 //p" | sed -n 1p)
	[[ $uri ]] || die "apt has no source for the $2 archive; add one, or set $1 to a mirror's URL"
	echo "${uri%/}"
}

private_apt() {
	APT_CONFIG=$PWD/.apt/config "$@"
}

# apt_open ARCHITECTURE SUITE...: gives the current directory a package index of its own.
apt_open() {
	local architecture=$1 state=$PWD/.apt suite uri

	shift
	need apt-get:apt dpkg-deb:dpkg
	mkdir -p "$state"/{lists/partial,etc/{apt.conf.d,preferences.d,sources.list.d},debs}
	for suite; do
		case $suite in
		*-security) uri=$(mirror NEUTRON_SECURITY_MIRROR Debian-Security -security) ;;
		*) uri=$(mirror NEUTRON_MIRROR Debian '') ;;
		esac
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $suite main"
	done >"$state/etc/sources.list"
	# The machine's proxy and credentials apply; its hooks and its installed packages do not.
	{
		apt-config dump | grep -Ei '^Acquire::https?::' || true
		cat <<-END
			Dir::Etc "$state/etc";
			Dir::Etc::netrc "/etc/apt/auth.conf";
			Dir::Etc::netrcparts "/etc/apt/auth.conf.d";
			Dir::State::lists "$state/lists";
			Dir::State::status "/dev/null";
			Dir::Cache "$state";
			APT::Architecture "$architecture";
			APT::Architectures { "$architecture"; };
			APT::Sandbox::User "$(id -un)";
			Acquire::Languages "none";
			Acquire::Retries "3";
		END
	} >"$state/config"
	private_apt apt-get -qq --error-on=any update ||
		die "cannot read the Debian archive ($*); check the network and apt's mirror"
}

# apt_unpack DIRECTORY PACKAGE...
apt_unpack() {
	local directory=$1 config=$PWD/.apt/config deb

	shift
	echo "Fetching $* into $PWD"
	(cd .apt/debs && APT_CONFIG=$config apt-get -qq download "$@")
	mkdir -p "$directory"
	for deb in .apt/debs/*.deb; do
		dpkg-deb -x "$deb" "$directory"
		rm "$deb"
	done
}

# apt_release METAPACKAGE: the kernel release that it stands for, such as 6.12.9+deb12.
apt_release() {
	private_apt apt-cache depends "$1" |
		sed -n 's/.*Depends: linux-image-\([0-9].*\)-amd64$/\1/p' | sed -n 1p | grep . ||
		die "the Debian archive has no $1"
}

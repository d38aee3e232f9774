# shellcheck shell=bash
# shellcheck disable=SC2034
# What check-deb.sh and check-setup.sh share. They run as root, on Debian.
set -euo pipefail
cd "$(dirname "$0")/../.."
unset TMPDIR WAYLAND_DISPLAY QT_QPA_PLATFORM
unset PYTHONDONTWRITEBYTECODE # The source would be compiled at each launch, which would bias the start-up ratio.
export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8
project=$PWD
python=$project/build/linux/env/bin/python
version=$("$python" -c 'import engine; print(engine.__version__)')

fail() { echo "FAILED  $*" >&2; exit 1; }

# Installs a new Debian 13, with any further packages named, in $root. A pristine copy is kept for next time.
create_chroot() {
    if [ ! -d "$root.pristine" ]; then
        mkdir -p "$(dirname "$root")"
        rm -rf "$root"
        debootstrap --variant=minbase trixie "$root" >/dev/null
        if [ $# -gt 0 ]; then run_apt_in_chroot install "$@"; fi
        mv "$root" "$root.pristine"
    fi
    rm -rf "$root"
    cp -a "$root.pristine" "$root"
    mkdir "$root/check"
}

run_apt_in_chroot() {
    chroot "$root" sh -c 'apt-get update && apt-get -y --no-install-recommends "$@"' - "$@" >"$root.log" 2>&1 ||
        fail "apt-get $*: $(tail "$root.log")"
}

# Runs a function with no network, on a new X display. Its processes and mounts end with it.
run_offline() {
    export root project python version
    # shellcheck disable=SC2046
    export -f $(compgen -A function)
    timeout --signal=KILL 900 unshare --net --mount --pid --kill-child --mount-proc bash -euo pipefail -c "set_up_namespace; $1"
}

set_up_namespace() {
    mount --rbind /dev "$root/dev"
    mount -t proc proc "$root/proc"
    mkdir -p /tmp/.X11-unix "$root/tmp/.X11-unix"
    mount -t tmpfs tmpfs /tmp/.X11-unix
    mount --bind /tmp/.X11-unix "$root/tmp/.X11-unix"
    read -r number < <(Xvfb -displayfd 1 -noreset -screen 0 1366x860x24 2>/dev/null)
    export DISPLAY=:$number
    openbox >/dev/null 2>&1 &
    # The command that enters the chroot as an ordinary user, with none of this machine's variables.
    chroot "$root" useradd --create-home --uid 1000 teacher
    chown 1000 "$root/check"
    chroot_command=(chroot --userspec=1000:1000 "$root" env -i -C /check PATH=/usr/bin HOME=/home/teacher LANG=C.UTF-8
        "DISPLAY=$DISPLAY" WINEDEBUG=-all "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;mscms=n;ucrtbase=n,b")
}

# Starts a command, and prints the milliseconds until its window is visible.
open_window() {
    local start=${EPOCHREALTIME/./}
    "$@" </dev/null > >(cat >&2) 2>&1 &
    until xdotool search --onlyvisible --name 'Estimator Lab' >/dev/null 2>&1; do
        ((${EPOCHREALTIME/./} - start < 90000000)) || fail "no window from $*"
        sleep 0.01
    done
    echo $(((${EPOCHREALTIME/./} - start) / 1000))
}

# Under Wine, a window that has only just opened can miss the key, so it is pressed again.
close_window() {
    for _ in {1..15}; do
        xdotool search --onlyvisible --name 'Estimator Lab' windowactivate >/dev/null 2>&1 || return 0
        xdotool key alt+F4
        sleep 1.5
    done
    fail "the window doesn't close"
}

take_screenshot() {
    sleep 5
    import -window root "$root/check/desktop.png"
    echo "ok      a real window; the screenshots are in $root/check"
}

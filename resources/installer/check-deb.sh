#!/usr/bin/env bash
# Installs the .deb in a clean Debian with no Python, and tests it there with no network. Build it first.
# shellcheck source=resources/installer/check-common.sh
source "$(dirname "$0")/check-common.sh"
root=$project/build/check/debian

compute_median() { sort -n | sed -n 4p; }

check_app() {
    "$python" resources/installer/smoke.py "$root/check" "${chroot_command[@]}" estimator-lab
    open_window "${chroot_command[@]}" /portable/estimator-lab/estimator-lab --seed 1 >/dev/null
    close_window
    echo "ok      the tarball opens a window"
    open_window "${chroot_command[@]}" estimator-lab --seed 1 >/dev/null
    take_screenshot
    close_window

    local installed=() source=()
    for iteration in {1..7}; do
        installed+=("$(open_window "${chroot_command[@]}" ESTIMATOR_LAB_HOME="/check/installed-$iteration" estimator-lab)")
        close_window
        source+=("$(open_window env ESTIMATOR_LAB_HOME="$root/check/source-$iteration" "$python" main.py)")
        close_window
    done
    awk -v a="$(printf '%s\n' "${installed[@]}" | compute_median)" -v b="$(printf '%s\n' "${source[@]}" | compute_median)" \
        'BEGIN { printf "start-up: %d ms installed, %d ms from source, %.2fx\n", a, b, a / b; exit a > 1.2 * b }'
}

# shellcheck disable=SC2119
create_chroot
cp dist/estimator-lab_"$version"_*.deb "$root/app.deb"
run_apt_in_chroot install /app.deb
! compgen -G "$root/usr/bin/python*" || fail "there is a Python in the chroot"
desktop-file-validate "$root/usr/share/applications/estimator-lab.desktop"
echo "ok      installed with no Python: $(du -sB1000000 "$root/usr/lib/estimator-lab" | cut -f1) MB"
mkdir "$root/portable"
tar -xf dist/estimator-lab-"$version"-linux-*.tar.xz -C "$root/portable"
run_offline check_app
run_apt_in_chroot purge estimator-lab
! find "$root/usr" -name 'estimator-lab*' | grep . || fail "files are left after removal"
echo "ok      removed"

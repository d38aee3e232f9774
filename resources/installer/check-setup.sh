#!/usr/bin/env bash
# Installs, tests, upgrades and removes setup.exe under Debian 13's Wine. Build both systems first.
# shellcheck source=resources/installer/check-common.sh
source "$(dirname "$0")/check-common.sh"
root=$project/build/check/wine

wine() { "${chroot_command[@]}" wine "$@" </dev/null 2>&1 | cat; }
is_registered() { wine reg query 'HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\EstimatorLab' | grep "$version" >/dev/null; }

check_installer() {
    local drive=$root/home/teacher/.wine/drive_c
    local app="$drive/users/teacher/AppData/Local/Programs/Estimator Lab"
    local shortcut="$drive/users/teacher/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Estimator Lab.lnk"
    wine winecfg -v win10 >/dev/null
    "${chroot_command[@]}" wineserver -w
    cp build/windows/env/wine-dlls/* "$drive/windows/system32"
    "${chroot_command[@]}" wineserver -p
    "${chroot_command[@]}" wine wineboot </dev/null >/dev/null 2>&1 # Its services would hold a pipe open indefinitely.

    wine /setup.exe /S
    { is_registered && [ -f "$shortcut" ]; } || fail "no entry in Installed apps, or in the Start Menu"
    echo "ok      installed: $(du -sB1000000 "$app" | cut -f1) MB"
    "$python" resources/installer/smoke.py "$root/check" "${chroot_command[@]}" wine "${app#"$root"}/estimator-lab.exe"
    # The smoke test reads through a pipe, and Python writes to a console by other means.
    script -qec "$(printf '%q ' "${chroot_command[@]}" wine "${app#"$root"}/estimator-lab.exe" run workbook.toml)" \
        "$root/check/terminal.txt" </dev/null >/dev/null
    grep -q standard_error "$root/check/terminal.txt" || fail "no table in a terminal"
    objdump -p "$app/Estimator Lab.exe" | grep 'Subsystem.*GUI' >/dev/null || fail "a console opens behind the window"
    echo "ok      a table in a terminal, and no console behind the window"

    open_window "${chroot_command[@]}" wine start /unix "${shortcut#"$root"}" >/dev/null
    take_screenshot
    ! wine /setup.exe /S || fail "it installed over the running app"
    close_window
    echo "ok      setup refuses while the app is open"
    open_window "${chroot_command[@]}" wine "/portable/estimator-lab/Estimator Lab.exe" >/dev/null
    close_window
    echo "ok      the zip opens a window"

    wine /older.exe /S
    [ -f "$app/only-in-older.txt" ] || fail "the older version wasn't installed"
    echo mine >"$app/mine.txt"
    wine /setup.exe /S
    { is_registered && [ ! -e "$app/only-in-older.txt" ]; } || fail "the upgrade left the older version"
    diff -r -x mine.txt -x uninstall.exe build/windows/estimator-lab "$app"
    echo "ok      upgraded"

    wine "${app#"$root"}/uninstall.exe" /S
    for _ in {1..60}; do is_registered || break; sleep 1; done # It continues from a copy of itself.
    { ! is_registered && [ ! -e "$shortcut" ] && [ "$(ls -A "$app")" = mine.txt ]; } || fail "left: $(ls -A "$app")"
    echo "ok      uninstalled all but the user's own file"
}

# The same script around one file stands in for an older version.
build_older_installer() {
    local work=$root/older
    mkdir -p "$work/estimator-lab"
    touch "$work/estimator-lab/only-in-older.txt"
    cp build/windows/icon.ico "$work"
    "$python" -c 'import sys, pathlib, engine; engine.__version__ = "0.0.1"
from resources.installer import packages
work = pathlib.Path(sys.argv[1]); packages.build_setup(work, work).rename(work.parent / "older.exe")' "$work"
}

create_chroot wine wine64 fonts-dejavu-core
cp "dist/estimator-lab-$version-windows-setup.exe" "$root/setup.exe"
"$python" -m zipfile -e "dist/estimator-lab-$version-windows-portable.zip" "$root/portable"
build_older_installer
run_offline check_installer

; The Windows installer. packages.py runs it in the build folder, and defines VERSION, KIBIBYTES and TARGET.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
    Target amd64-unicode ; Wine can then run it with no 32-bit libraries. NSIS for Windows has no such target.
!else
    Unicode true
!endif
SetCompressor /SOLID lzma
SetCompressorDictSize 32
RequestExecutionLevel user
ManifestDPIAware true

!define APP "Estimator Lab"
!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\EstimatorLab"
Name "${APP}"
OutFile "${TARGET}"
BrandingText "${APP} ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\${APP}"
InstallDirRegKey HKCU "${KEY}" InstallLocation

!include LogicLib.nsh
!include MUI2.nsh
!define MUI_ICON icon.ico
!define MUI_UNICON icon.ico
!define MUI_FINISHPAGE_RUN "$INSTDIR\${APP}.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program can't be opened for writing, and its files could be only half replaced.
!macro WaitUntilClosed PROGRAM
    ${DoWhile} ${FileExists} "${PROGRAM}"
        ClearErrors
        FileOpen $0 "${PROGRAM}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close ${APP} first." /SD IDCANCEL IDRETRY`
            SetErrorLevel 2
            Quit
        ${EndIf}
    ${Loop}
!macroend

Section
    ; Only the older version's own uninstaller knows which files were its own.
    ReadRegStr $1 HKCU "${KEY}" InstallLocation
    ${If} $1 != ""
    ${AndIf} ${FileExists} "$1\uninstall.exe"
        !insertmacro WaitUntilClosed "$1\${APP}.exe"
        !insertmacro WaitUntilClosed "$1\estimator-lab.exe"
        ExecWait '"$1\uninstall.exe" /S _?=$1'
        Delete "$1\uninstall.exe"
        RMDir $1
    ${EndIf}

    SetOutPath $INSTDIR
    File /r "estimator-lab\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    SetOutPath $DOCUMENTS ; Where the shortcut starts the app.
    CreateShortcut "$SMPROGRAMS\${APP}.lnk" "$INSTDIR\${APP}.exe"
    WriteRegStr HKCU "${KEY}" DisplayName "${APP}"
    WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\${APP}.exe"
    WriteRegStr HKCU "${KEY}" Publisher "The Estimator Lab contributors"
    WriteRegStr HKCU "${KEY}" InstallLocation $INSTDIR
    WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${KEY}" EstimatedSize ${KIBIBYTES}
    WriteRegDWORD HKCU "${KEY}" NoModify 1
    WriteRegDWORD HKCU "${KEY}" NoRepair 1
SectionEnd

Section Uninstall
    !insertmacro WaitUntilClosed "$INSTDIR\${APP}.exe"
    !insertmacro WaitUntilClosed "$INSTDIR\estimator-lab.exe"
    !include removals.nsh
    Delete "$INSTDIR\uninstall.exe"
    RMDir $INSTDIR
    Delete "$SMPROGRAMS\${APP}.lnk"
    DeleteRegKey HKCU "${KEY}"
SectionEnd

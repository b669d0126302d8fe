@echo off
rem Double-click to start the monitor. The first run installs Rhexis beside this file, and needs the internet.
cd /d "%~dp0"
if not exist .venv\runtime-installed (
    py -3 -m venv .venv || goto failed
    .venv\Scripts\python -m pip install --constraint constraints.txt --editable . || goto failed
    type nul > .venv\runtime-installed
)
.venv\Scripts\rhexis live --wait %* || goto failed
exit /b 0

:failed
rem The window stays open, so that the reason can be read.
pause
exit /b 1

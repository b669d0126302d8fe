@echo off
rem Double-click to start the monitor. The first run installs Rhexis beside this file, and needs the internet.
setlocal
cd /d "%~dp0"

rem Install again if the Python behind .venv is gone, or if the dependencies differ from those that were installed.
.venv\Scripts\python -c "import filecmp, sys; sys.exit(not all(filecmp.cmp(name, '.venv/' + name, False) for name in sys.argv[1:]))" pyproject.toml constraints.txt >nul 2>&1
if %errorlevel% equ 0 goto start

rem Any Python 3 can run make_venv.py, which looks for one that Rhexis supports.
set "PYTHON=py -3"
py -3 --version >nul 2>&1
if %errorlevel% neq 0 set "PYTHON=python"
%PYTHON% --version >nul 2>&1
if %errorlevel% neq 0 goto no_python

%PYTHON% make_venv.py
if %errorlevel% neq 0 goto failed
.venv\Scripts\python -m pip install --constraint constraints.txt --editable .
if %errorlevel% neq 0 goto failed
copy /y pyproject.toml .venv >nul
copy /y constraints.txt .venv >nul

:start
.venv\Scripts\rhexis live --wait %*
if %errorlevel% neq 0 goto failed
exit /b 0

:no_python
echo Rhexis needs Python 3.14, and this PC has no Python.
echo Install the 64-bit Python 3.14 from https://www.python.org/downloads/ and start Rhexis again.

:failed
rem The window stays open, so that the reason can be read.
pause
exit /b 1

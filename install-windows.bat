@echo off
rem Double-click to install or upgrade Pitwatch for this user. It needs no administrator.
setlocal
set "USABLE=import sys, sysconfig; sys.exit(not (sys.version_info[:2] == (3, 14) and sysconfig.get_platform() == 'win-amd64'))"

call :find_python
if defined PYTHON goto install
echo Pitwatch needs 64-bit Python 3.14. Asking Windows to install it...
winget install --exact --id Python.Python.3.14 --scope user --architecture x64
set "PATH=%LOCALAPPDATA%\Programs\Python\Python314;%PATH%"
call :find_python
if defined PYTHON goto install
echo That did not work. Install 64-bit Python 3.14 yourself, then double-click this file again.
goto failed

:install
%PYTHON% "%~dp0deploy\windows\install.py" %*
if errorlevel 1 goto failed
exit /b 0

:failed
pause
exit /b 1

:find_python
set "PYTHON="
call :try py -3.14
call :try python
exit /b 0

:try
if defined PYTHON exit /b 0
%* -c "%USABLE%" >nul 2>nul
if "%errorlevel%"=="0" set "PYTHON=%*"
exit /b 0

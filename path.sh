# shellcheck shell=bash
# Makes `python3`, `elvc` and `import elvc` work. Cluster jobs source it too; doing so twice is harmless.

ELVC_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd -P)
export LC_ALL=C PYTHONUTF8=1

if _python_directory=$("$ELVC_ROOT/utils/find_python.sh"); then
    [[ $PATH = "$_python_directory":* ]] || PATH=$_python_directory:$PATH
else
    echo "path.sh: no environment has the required Python and packages; utils/setup.sh builds one" >&2
fi
unset _python_directory

# This directory's code, whatever else is installed.
case ":$PATH:" in
    *":$ELVC_ROOT/utils/bin:"*) ;;
    *) PATH=$PATH:$ELVC_ROOT/utils/bin ;;
esac
case ":${PYTHONPATH:-}:" in
    ":$ELVC_ROOT/pyutils:"*) ;;
    *) PYTHONPATH=$ELVC_ROOT/pyutils${PYTHONPATH:+:$PYTHONPATH} ;;
esac
export PATH PYTHONPATH

#!/usr/bin/env bash
# Usage: tests/one_node_slurm.sh COMMAND...
# Runs a command beside a real one-node Slurm, in a network namespace of its own that has only loopback.
# Needs root, and Debian's slurm-wlm, munge and iproute2.
set -euo pipefail
if [ -z "${ELVC_SLURM_DIR:-}" ]; then
    ELVC_SLURM_DIR=$(mktemp -d) exec unshare --net "$0" "$@"
fi
dir=$ELVC_SLURM_DIR
host=$(hostname -s)
ip link set lo up
ip addr add 127.0.0.2/8 dev lo  # address look-ups fail with only 127.0.0.1
chmod 755 "$dir"
mkdir "$dir/state" "$dir/spool"
echo CgroupPlugin=cgroup/v1 >"$dir/cgroup.conf"
export SLURM_CONF=$dir/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=20000
PartitionName=cpu Nodes=ALL Default=YES
END

trap 'jobs -p | xargs kill; wait; rm -rf "$dir"' EXIT
mungekey -c -k "$dir/munge.key"
munged -F --key-file="$dir/munge.key" --socket="$dir/munge.sock" --pid-file="$dir/munged.pid" \
    --seed-file="$dir/munged.seed" >"$dir/daemons.log" 2>&1 &
sleep 1
slurmctld -D >>"$dir/daemons.log" 2>&1 &
sleep 1
slurmd -D >>"$dir/daemons.log" 2>&1 &
for _ in {1..30}; do
    if [[ $(sinfo --noheader) = *'idle '* ]]; then
        "$@"
        exit
    fi
    sleep 1
done
cat "$dir/daemons.log" >&2
exit 1

# shellcheck shell=bash
# How jobs are run: local, or slurm (with conf/slurm.conf).
cmd_backend=local

# train_cmd runs CPU work; decode_cmd conversion, vocoding and recognition on the CPU;
# cuda_cmd the GPU work under --ngpu, and the recipe appends --gpu 1 to it.
# A job that can see several GPUs, as under Kaldi's run.pl, is assigned one of them by its index.
case $cmd_backend in
    local)
        export train_cmd="utils/run.py"
        export decode_cmd="utils/run.py"
        export cuda_cmd="utils/run.py"
        ;;
    slurm)
        export train_cmd="utils/slurm.py --mem 8G"
        export decode_cmd="utils/slurm.py --mem 8G"
        export cuda_cmd="utils/slurm.py --mem 16G"
        ;;
    *)
        echo "error: cmd.sh: cmd_backend must be local or slurm" >&2
        return 1
        ;;
esac

# Any runner with Kaldi's interface works too, with its own options:
#   export train_cmd="$KALDI_ROOT/egs/wsj/s5/utils/slurm.pl --config $HOME/site-slurm.conf --mem 8G"

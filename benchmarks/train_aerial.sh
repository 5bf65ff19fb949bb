#!/bin/sh
# Retrain `aerial` into runs/aerial. The first two runs want a GPU; the rest take two to three hours on two cores.
#
#     sh benchmarks/train_aerial.sh VisDrone2019-DET-train "Aerial Maritime.v9-tiled.voc"
set -eu
visdrone=$1 maritime=$2 here=$(dirname "$0")

settings() { for setting in "$@"; do printf -- '--set %s ' "$setting"; done; }

tune() {  # START OUT EPOCHS [OPTION ...]
    start=$1 out=$2 epochs=$3 && shift 3
    skyspeck train mixed --model "runs/$start" --out "runs/$out" --epochs "$epochs" --device cpu --ground-resolution 0.06 \
        --terms "Also trained on Aerial Maritime (Jacob Solawetz; MIT)." \
        $(settings side=256 near_objects=0.8 turn=0.06 warp=0.12 mixup=0 trunk_rate=0.4 decay=0.05) \
        $(settings top_k=8 iou_power=4 class_weight=1 box_weight=3 calm=0) "$@"
}

skyspeck train "$visdrone" --model speck-s --epochs 9 --out runs/teacher \
    $(settings copies=0 warp=0 zoom=1.6 turn=0.1 paste=1 mixup=0.1 blur=0 calm=0)
skyspeck train "$visdrone" --model speck-n --teacher runs/teacher --epochs 71 --out runs/main $(settings copies=0 warp=0 calm=0)

python "$here/aerial_data" "$visdrone" "$maritime" mixed
tune main tuned 6.4 $(settings batch=12 balance=0.6 zoom=1.6 copies=1 rate=0.001)
tune tuned settled 8 $(settings batch=12 balance=0.6 zoom=1.5 copies=0.7 colour=0.7 rate=0.0007 seed=1)
python "$here/average.py" mixed runs/base runs/settled=4 runs/main=1

strong=$(settings batch=24 zoom=1.7 copies=0.5 paste=0.3 mixup=0.1 blur=0.05 rate=0.0008)
mild=$(settings batch=24 zoom=1.5 copies=0.2 mixup=0.05 blur=0.05 turn=0.03 warp=0.06 balance=0.3)
tune base strong 3.2 $strong $(settings balance=0.45)
tune strong taught 6 --teacher runs/strong $strong $(settings balance=0.35 teacher_weight=0.7 seed=3)
tune base mild 8.5 $mild $(settings rate=0.0006 seed=2)
python "$here/average.py" mixed runs/joined runs/mild=2 runs/taught=2 runs/base=1
tune joined slow 1.7 $mild $(settings rate=0.0003 seed=4)
tune slow last 1 $mild $(settings rate=0.0003 balance=0.35 seed=5)
python "$here/average.py" mixed runs/before_islands runs/last=6 runs/base=1
tune before_islands islands 5 $mild $(settings rate=0.0003 balance=0.35 calm=0.3 seed=6)
tune islands long 11 $mild $strong $(settings balance=0.35 mixup=0.2 decay=0.15 calm=0.25 seed=7)
python "$here/average.py" mixed runs/aerial runs/long=1 runs/before_islands=1
skyspeck export runs/aerial/model.safetensors --int8 --data mixed --out runs/aerial/model.onnx --overwrite

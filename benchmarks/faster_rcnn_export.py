"""Exports torchvision's Faster R-CNN. It runs in an environment of its own, which has PyTorch.

Usage: faster_rcnn_export.py BACKBONE.npz MODEL.onnx

The backbone has pretrained ResNet-50 weights, and the pyramid and the heads have seeded ones.
"""

import sys

import numpy as np
import torch
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

HEIGHT, WIDTH = 480, 640


def main() -> None:
    torch.manual_seed(0)
    backbone = resnet_fpn_backbone(backbone_name="resnet50", weights=None)
    with np.load(sys.argv[1]) as stored:
        weights = {name: torch.from_numpy(stored[name]) for name in backbone.body.state_dict()}
    backbone.body.load_state_dict(weights)
    model = FasterRCNN(backbone, num_classes=91, min_size=HEIGHT, max_size=WIDTH).eval()
    # Untrained scores are nearly equal. Spreading them lets some pass the threshold.
    with torch.no_grad():
        model.roi_heads.box_predictor.cls_score.weight *= 8
    torch.onnx.export(
        model,
        ([torch.rand(3, HEIGHT, WIDTH)],),
        sys.argv[2],
        input_names=["image"],
        output_names=["boxes", "labels", "scores"],
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()

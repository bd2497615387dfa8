"""Writes syntheses as whole pictures with masks, for training other models."""

from urllib.parse import quote

import cv2

from camsift.stages.learn.jobs import ExportJob
from camsift.stages.learn.sample import Sample
from camsift.stages.learn.synthesize import transform_snapshots
from camsift.synthesis.coco import annotations_of
from camsift.vision.views import to_bgr


def export(job: ExportJob) -> None:
    sample, images = Sample.load(job.plan), list[dict[str, object]]()
    assert sample
    folder = quote(job.camera.name, safe=" ")
    for item in transform_snapshots(job, sample):
        for synthesis in item.syntheses:
            name = f"{folder}/{job.part}-{len(images):06}"
            picture, mask = f"images/{name}.jpg", f"masks/{name}.png"
            (job.out / picture).write(cv2.imencode(".jpg", to_bgr(synthesis.planes))[1].tobytes())
            (job.out / mask).write(cv2.imencode(".png", synthesis.pasted * 255)[1].tobytes())
            images.append(
                {
                    "file_name": picture,
                    "mask_name": mask,
                    "width": sample.size[0],
                    "height": sample.size[1],
                    "camera": job.camera.name,
                    "source": item.origin,
                    "annotations": list(annotations_of(synthesis, job.plan.settings.vision.least_area_px)),
                }
            )
    job.output.commit({"images": images})

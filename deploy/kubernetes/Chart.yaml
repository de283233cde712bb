apiVersion: v2
name: gpureap
description: Finds GPUs that are held but do no useful work, and gets them back
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"

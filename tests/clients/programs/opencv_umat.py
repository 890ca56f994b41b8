"""Makes an image grey and blurs it, with OpenCV's UMat. Give it the input and the output."""

import sys

import cv2

_, source, target = sys.argv
if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV found no OpenCL device")
grey = cv2.cvtColor(cv2.UMat(cv2.imread(source)), cv2.COLOR_BGR2GRAY)
cv2.imwrite(target, cv2.blur(grey, (5, 5)).get())

.. SPDX-License-Identifier: MIT

Input files
===========

A name that ends in ``.npy``, ``.png``, ``.jpg``, ``.jpeg``, ``.bmp``, ``.ppm`` or ``.pgm`` gives the
format, and a ``.bin`` is always raw. Any other file is raw if it has the tensor's size, and is
otherwise known by its content. :ref:`limits-files` has the size limits.

If more than a tenth of an input's real values lie outside the range that the model's quantisation
can hold, or if any is NaN, a warning on the standard error stream gives the share and the likely
cause. Only the first such input is reported, and of a stream only the first frame is checked.

Raw
   The tensor's bytes as the model keeps them in memory, in the dim order that ``inspect`` shows. A
   bare payload has no shapes, so its tensors are bytes in the NPU's own layout.

NumPy arrays
   Format versions 1 to 3, in C or Fortran order and either byte order. The types are ``bool``,
   ``int8`` to ``int64``, ``uint8``, ``uint16`` and ``float16`` to ``float64``. The array must have
   the tensor's shape, except that axes of size 1 may be added or left out. If either of the two is
   a plain vector, only the number of elements must agree. A ``.pte``'s channels-last tensors are read
   and written in the order of their shape, as PyTorch shows them.

   Floats for a quantised 8-bit tensor are real values, and are quantised with the rounding of the
   model's framework. Wider integers are taken if every value fits. ``uint8`` for ``int8``, or
   integers for floats, are refused, since the scaling would be a guess.

Images
   PNG, JPEG, uncompressed BMP, PPM and PGM, for a tensor that is one grey or RGB image, NHWC or NCHW.
   Grey becomes RGB and RGB becomes grey (BT.601) as needed. The EXIF orientation of a JPEG or a PNG
   is applied.
   Transparency, gamma and colour profiles are ignored, and a PNG's 16-bit samples keep their high byte.
   CMYK is refused.

   By default a ``uint8`` tensor gets the pixels, an ``int8`` one gets pixel - 128, and a ``float32``
   one gets pixel / 255. These options change that, wherever ``-i`` is taken. All but
   ``--resize`` are refused if no input is an image:

   ``--mean`` *M*, ``--std`` *S*
      The real value is (pixel - *M*) / *S*, which a quantised tensor then holds by its own scale.
      Give one number or three, in the model's channel order. For torchvision's models use
      ``--mean 123.675,116.28,103.53 --std 58.395,57.12,57.375``.

   ``--resize`` ``stretch`` | ``crop`` | ``letterbox``
      Fit an image of another size, which is otherwise refused. ``crop`` first cuts it to the model's
      proportions about its centre. Both of those use an antialiased bilinear filter. ``letterbox``
      keeps the whole image and its proportions, and fills the rest with grey. It interpolates
      without antialiasing, as YOLO's own tools do. With ``--detect``, the default is ``letterbox`` for
      YOLO and ``stretch`` for SSD.

   ``--bgr``
      The model takes blue first.

   ``--signed-pixels``
      The file's bytes are ``int8`` values, as in TensorFlow Lite Micro's sample images.

Frames
   With ``--frame``, which ``run`` and ``bench`` take, the file for the model's first input is a
   camera's raw frame. It must have exactly the size that the options imply. ``--mean``, ``--std``,
   ``--bgr`` and ``--resize`` apply as for images, except that a frame is never antialiased, and is
   stretched if neither ``--resize`` nor ``--detect`` is given.

   ``--frame`` *FORMAT:WxH*
      The format is ``nv12``, ``nv21``, ``i420``, ``yv12``, ``yuyv``, ``uyvy``, ``rgb``, ``bgr``,
      ``rgbx``, ``bgrx``, ``xrgb``, ``xbgr`` or ``grey``. The RGB names give the order of the bytes.
      The usual names of FFmpeg and GStreamer, such as ``yuv420p`` and ``yuy2``, are known too.

   ``--stride`` *BYTES*
      The distance between the rows of the first plane, if they are padded. The other planes follow
      it as in V4L2: with the same stride for ``nv12``, and half of it for ``i420``.

   ``--crop`` *WxH+X+Y*
      Use only this part of the frame. Boxes are still in the whole frame's pixels.

   ``--matrix`` ``bt601`` | ``bt709``, ``--range`` ``limited`` | ``full``
      How a YUV frame encodes its colours. The default is BT.601 with the limited range.

   With ``--frame`` and ``-i -``, ``run`` reads frames from the standard input until it ends. With
   ``--json`` it then prints one line for each frame, which has ``format_version``, ``frame`` (counted
   from 0) and the keys of one element of ``runs``. The outputs of ``-o`` go to *DIR*\ ``/0``,
   *DIR*\ ``/1``, ... A last frame that is cut short gives status 1, and so does a stream of MJPEG or
   Y4M.

Detections
==========

``--detect`` decodes the boxes of YOLOv5, YOLOv8 and YOLO11 models, including their segmenters, and of
SSD models that end in ``TFLite_Detection_PostProcess``. The outputs' shapes usually settle the kind.
Where they do not, the message names the option to add.

A YOLO model must decode its own boxes into centres and sizes, and join its scales, as the standard
exports do. Masks, key points and the angles of oriented boxes are not decoded. Neither are the outputs
of YOLOv10 or of an export with suppression built in, which hold corners and a class's number.

``--threshold`` *SCORE*
   Keep the boxes that score above this. The default is 0.25.

``--iou`` *SHARE*
   Drop a box if its intersection over union with a better box of its class is above this. The default
   is 0.45. An SSD has dropped its own boxes, so there the default is 1, which drops none.

``--max-detections`` *N*
   Keep only the *N* best boxes. The default is 300.

``--head`` ``yolov5`` | ``yolov8`` | ``yolo11`` | ``ssd``
   The kind of model. Each box of YOLOv5 has an objectness before its scores, and the later kinds have
   none. ``yolov8`` also takes a model whose boxes and scores are two outputs.

``--classes`` *N*
   The number of classes, for a model whose scores are followed by other values, such as key points
   or an angle.

``--box-units`` ``auto`` | ``fractions`` | ``pixels``
   Whether the model gives boxes as fractions of its input or in pixels. The default takes them as
   pixels if any box that passes the threshold has a value above 4.

Label files
===========

A label file has one name a line, in UTF-8, or in UTF-16 with a byte order mark. Any line ending will
do, and surrounding blanks and a spreadsheet's quotes are dropped.

The file must have a line for each class, because a missing one would shift every name after it. Blank
lines are ignored if the other lines suffice, and otherwise stand for classes without a name. An SSD
does not tell how many classes it has, so it takes a file of any length. Its class 0 is the first real
class, so a first label of ``???`` or ``background`` is skipped.

If every line starts with an index (``0 cat``, ``0: cat``, ``0,cat``), the lines may be in any order
and classes may be left out. A complete list may have a heading, and may count from 1. A number can
also be part of a name, as in ``2 stars``. So the numbers are kept if a complete list does not count
from 0 and has only spaces after them.

A JSON list of names, or a JSON object of indices and names, is read too.

A file is refused as ambiguous if its second column holds numbers, if it has a third column, if
most names would be equal without their numbers, or if its lines look like times or ranges (``1:30``,
``0 - 9``). ``--label-format`` then says how to read it:

``plain``
   Line *N*, counted from 0 and taken as it is written, is the name of class *N*.

``indexed``
   Each line is an index, and all the rest of the line is the name.

``index,name``, ``name,index``
   The file is a table with these two columns first, and any further columns are ignored. Tabs,
   semicolons, commas or colons separate the columns, and the first line may be a heading.

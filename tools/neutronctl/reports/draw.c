// SPDX-License-Identifier: MIT
/* Boxes and their captions on a picture. */
#include <ctype.h>
#include <math.h>

#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_easy_font.h>

#include "base/util.h"
#include "neutronctl/reports/detections.h"

#define MAX_CAPTION 48
#define CAPTION_HEIGHT 11
/* The font draws a letter as at most so many rectangles, of four vertices each. */
#define LETTER_RECTANGLES 16

struct vertex {
	float x, y, z;
	uint8_t color[4];
};

static const uint8_t black[PICTURE_RGB];
static const uint8_t class_colors[][PICTURE_RGB] = {
	{ 80, 230, 100 }, { 255, 210, 40 }, { 70, 200, 255 },  { 255, 120, 200 },
	{ 255, 150, 60 }, { 60, 240, 220 }, { 190, 160, 255 },
};

static void fill(struct picture *picture, long x0, long y0, long x1, long y1, const uint8_t *color)
{
	for (long y = MAX(y0, 0); y < MIN(y1, (long)picture->height); y++)
		for (long x = MAX(x0, 0); x < MIN(x1, (long)picture->width); x++)
			memcpy(picture->pixels + (y * picture->width + x) * PICTURE_RGB, color,
			       PICTURE_RGB);
}

/* Above the box's corner at @x and @y, or inside it where the picture ends. */
static void draw_caption(struct picture *picture, char *text, long x, long y, long zoom,
			 const uint8_t *color)
{
	struct vertex corners[MAX_CAPTION * LETTER_RECTANGLES][4];
	long width;
	int count;

	/* The font has only ASCII. */
	for (char *letter = text; *letter; letter++)
		if (!isascii(*letter) || !isprint(*letter))
			*letter = '?';
	width = (stb_easy_font_width(text) + 3) * zoom;
	count = stb_easy_font_print(2, 2, text, NULL, corners, sizeof(corners));

	x = MAX(MIN(x, (long)picture->width - width), 0);
	y = MAX(y - CAPTION_HEIGHT * zoom, 0);
	fill(picture, x, y, x + width, y + CAPTION_HEIGHT * zoom, color);
	for (int i = 0; i < count; i++)
		fill(picture, x + lroundf(corners[i][0].x) * zoom,
		     y + lroundf(corners[i][0].y) * zoom, x + lroundf(corners[i][2].x) * zoom,
		     y + lroundf(corners[i][2].y) * zoom, black);
}

/* The best box is drawn last, so that nothing hides it. */
void detections_draw(struct picture *picture, struct detections detections,
		     const struct labels *labels)
{
	long zoom = 1 + (long)MAX(picture->width, picture->height) / 600;

	for (size_t i = detections.count; i--;) {
		const struct neutron_detection *box = &detections.all[i];
		const uint8_t *color = class_colors[box->class_index % ARRAY_SIZE(class_colors)];
		const char *name = labels_name(labels, box->class_index);
		long x0 = lroundf(box->x0), y0 = lroundf(box->y0);
		long x1 = lroundf(box->x1), y1 = lroundf(box->y1), line = zoom + 1;
		char text[MAX_CAPTION];

		fill(picture, x0, y0, x1, y0 + line, color);
		fill(picture, x0, y1 - line, x1, y1, color);
		fill(picture, x0, y0, x0 + line, y1, color);
		fill(picture, x1 - line, y0, x1, y1, color);
		if (name)
			snprintf(text, sizeof(text), "%.32s %.2f", name, box->score);
		else
			snprintf(text, sizeof(text), "%u: %.2f", box->class_index, box->score);
		draw_caption(picture, text, x0, y0, zoom, color);
	}
}

/* The scripts and styles of web/, which cmake/Embed.cmake compiles in. */
#ifndef FR_PRESENT_HTML_WEB_FILES_H
#define FR_PRESENT_HTML_WEB_FILES_H

typedef struct {
    const char *name; /* within web/; NULL ends the table */
    const char *text;
} fr_web_file;

extern const fr_web_file fr_web_files[];

#endif

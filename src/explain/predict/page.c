/* The pages of a prediction and of a machine. Their data is their JSON. */
#include "explain/predict/page.h"

enum { LONGEST_TITLE = 80 };

static char *render(const char *folder, const char *subject, json_t *data)
{
    json_t *title = fr_json_clipped(subject, LONGEST_TITLE);
    fr_page page = {folder, json_string_value(title), data, {0}};
    char *text = fr_page_render(&page);
    fr_page_free(&page);
    json_decref(title);
    return text;
}

char *fr_prediction_page(const fr_predictions *results)
{
    const fr_source *source = fr_trace_source(results->main.predictor->trace);
    return render("predict", fr_name(source, source->command), fr_prediction_json(results));
}

char *fr_machine_page(const fr_machine_question *question)
{
    return render("machine", question->machine->name, fr_machine_json(question, true));
}

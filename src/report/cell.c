#include "report/cell.h"

#include <math.h>
#include <stdlib.h>

#include "base/figure.h"
#include "base/instant.h"

struct cell cell_if(bool is_known, struct cell cell)
{
    return is_known ? cell : CELL_NONE;
}

struct cell cell_text(const char *text)
{
    return cell_if(text && text[0], (struct cell){CELL_TEXT, .text = text});
}

struct cell cell_flag(bool value)
{
    return (struct cell){CELL_FLAG, .whole = value};
}

struct cell cell_count(int64_t count)
{
    return (struct cell){CELL_COUNT, .whole = count};
}

struct cell cell_number(double value)
{
    return cell_if(isfinite(value), (struct cell){CELL_NUMBER, .real = value});
}

struct cell cell_percent(double percent)
{
    return cell_if(isfinite(percent), (struct cell){CELL_PERCENT, .real = percent});
}

struct cell cell_exact(int64_t millionths)
{
    return (struct cell){CELL_EXACT, .whole = millionths};
}

struct cell cell_hours(int64_t time_ms)
{
    int64_t size = figure_scale(llabs(time_ms), MILLION, HOUR_MS);
    return cell_exact(time_ms < 0 ? -size : size);
}

struct cell cell_money(int64_t millionths)
{
    return (struct cell){CELL_MONEY, .whole = millionths};
}

struct cell cell_price(int64_t millionths)
{
    return (struct cell){CELL_PRICE, .whole = millionths};
}

struct cell cell_time(int64_t time_ms)
{
    return cell_if(time_ms > TIME_NONE && time_ms < TIME_NEVER,
                   (struct cell){CELL_TIME, .whole = time_ms});
}

struct cell cell_day(int64_t time_ms)
{
    return cell_if(cell_time(time_ms).type, (struct cell){CELL_DAY, .whole = time_ms});
}

double cell_value(struct cell cell)
{
    switch (cell.type) {
    case CELL_COUNT:
        return (double)cell.whole;
    case CELL_NUMBER:
    case CELL_PERCENT:
        return cell.real;
    case CELL_EXACT:
    case CELL_MONEY:
    case CELL_PRICE:
        return (double)cell.whole / (double)MILLION;
    default:
        return NAN;
    }
}

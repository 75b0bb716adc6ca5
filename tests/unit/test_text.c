/* Cleaning, formatting, shortening, masking and laying out text. */
#include "base/format.h"
#include "base/utf8.h"
#include "model/commands/command.h"
#include "model/commands/secrets.h"
#include "unit.h"
#include "view/text/palette.h"

#include "os/encoding.h"
#include "probe/jobs/environment.h"
#include <locale.h>
#include <string.h>

static void cleaning(void **state)
{
    static const char *const cases[][2] = {
        {"plain é 训 😀", "plain é 训 😀"},
        {"a\tb\nc", "a b c"},
        {"\033[2J", "�[2J"},
        {"\xC2\x9B", "�"},
        {"\xC0\xAF", "��"},
        {"\xED\xA0\x80", "���"},
        {"\xF4\x90\x80\x80", "����"},
        {"cut \xE8\xAE", "cut ��"},
        {"\x7F", "�"},
    };
    char clean[64];
    TABLE_EACH (pair, cases) {
        utf8_clean(clean, sizeof clean, (*pair)[0], strlen((*pair)[0]));
        assert_string_equal(clean, (*pair)[1]);
    }
    assert_int_equal(utf8_clean(clean, 6, "训练", 6), 3);
}

static void numbers(void **state)
{
    assert_string_equal(format_fixed(0.05, 1).text, "0.1");
    assert_string_equal(format_fixed(-0.01, 1).text, "0.0");
    assert_string_equal(format_fixed(-12.5, 2).text, "-12.50");
    assert_string_equal(format_decimal(100, 2).text, "100");
    assert_string_equal(format_decimal(1e30, 2).text, "1e+30");
    assert_string_equal(format_decimal(4503599627370497.0, 0).text, "4503599627370497");
    assert_string_equal(format_bytes(0).text, "0");
    assert_string_equal(format_bytes(1023.9 * MIB).text, "1.0G");
    assert_string_equal(format_bytes(99.96 * GIB).text, "100G");
    assert_string_equal(format_bytes_of(512 * MIB, 81559 * MIB).text, "0.5/79.6G");
    assert_string_equal(format_elapsed(7).text, "0:07");
    assert_string_equal(format_elapsed(8049).text, "2:14:09");
    assert_string_equal(format_elapsed(3 * 86400 + 4 * 3600).text, "3d04h");
    assert_string_equal(format_timestamp(951782399.9996).text, "2000-02-29T00:00:00.000Z");
}

static void quantities(void **state)
{
    double number = 0;
    assert_true(parse_seconds("250ms", &number) && number == 0.25);
    assert_true(parse_seconds("1.5h", &number) && number == 5400);
    assert_true(parse_bytes("1.5 gib", &number) && number == 1.5 * GIB);
    static const char *const bad[] = {"", ".", "-1", "1e3", "inf", "1.2.3", "5 parsecs"};
    TABLE_EACH (text, bad)
        assert_false(parse_seconds(*text, &number));
}

static void expect_short(const char *command, size_t room, const char *other, const char *expected)
{
    Buffer out = {0};
    command_shorten(&out, command, room, (const char *[]){command, other}, other ? 2 : 1);
    assert_string_equal(buffer_text(&out), expected);
    buffer_free(&out);
}

static void commands_lose_their_interpreter(void **state)
{
    static const char *const cases[][2] = {
        {"/opt/conda/bin/python3.11 -u src/train.py --lr 3e-4", "train.py --lr 3e-4"},
        {"python -X dev -m vllm.server --port 1", "vllm.server --port 1"},
        {"/usr/bin/python -c print(1)", "python -c print(1)"},
        {"/usr/bin/python3", "python3"},
        {"/usr/local/bin/gmx_mpi mdrun", "gmx_mpi mdrun"},
        {"ray::Trainer.step", "ray::Trainer.step"},
        {"", ""},
    };
    TABLE_EACH (pair, cases)
        expect_short((*pair)[0], 80, NULL, (*pair)[1]);
}

static void commands_keep_their_difference(void **state)
{
    const char *command = "python t.py --data /long/path --epochs 90 --lr 1 --tag x";
    const char *sibling = "python t.py --data /long/path --epochs 90 --lr 2 --tag x";
    expect_short(command, 16, sibling, "t.py … --lr 1 --tag x");
    expect_short("python /exp/baseline/t.py a", 80, "python /exp/ablation/t.py a",
                 "baseline/t.py a");
    expect_short("python /exp/t.py a", 80, "python t.py b", "t.py a");
    expect_short("t --config /very/long/path/a.yaml", 22, "t --config /very/long/path/b.yaml",
                 "t --config …/a.yaml");
    expect_short(command, 34, sibling, "t.py --data /long/path … --lr 1 --tag x");
    expect_short(command, 16, "python u.py --other",
                 "t.py --data /long/path --epochs 90 --lr 1 --tag x");
}

static void secrets(void **state)
{
    static const char *const cases[][2] = {
        {"AWS_SECRET_ACCESS_KEY=abc def", "AWS_SECRET_ACCESS_KEY=" SECRET_MASK},
        {"PGPASSWORD=x", "PGPASSWORD=" SECRET_MASK},
        {"MYSQL_PWD=x", "MYSQL_PWD=" SECRET_MASK},
        {"wandbApiKey=x", "wandbApiKey=" SECRET_MASK},
        {"X=hf_abcdefghijklmnopqrstuvwxyz", "X=" SECRET_MASK},
        {"URL=https://me:p@ss@host/a?token=t&page=2",
         "URL=https://me:" SECRET_MASK "@host/a?token=" SECRET_MASK},
        {"GIT=https://abcdef@host/x", "GIT=https://" SECRET_MASK "@host/x"},
        {"ARGS=--api-key k --lr 1 --password=p", "ARGS=--api-key " SECRET_MASK},
        {"DB=Server=s;Password=p;User=u", "DB=Server=s;Password=" SECRET_MASK},
        {"H=Authorization=Bearer x", "H=Authorization=" SECRET_MASK},
        {"J={\"user\":\"a\",\"password\":\"x\"}", "J={\"user\":\"a\",\"password\":" SECRET_MASK},
        {"SSHPASS=x", "SSHPASS=" SECRET_MASK},
        {"DB_PW=x", "DB_PW=" SECRET_MASK},
        {"U=https://hooks.slack.com/services/T/B/x", "U=https://hooks.slack.com/" SECRET_MASK},
        {"C=-----BEGIN PRIVATE KEY----- x", "C=" SECRET_MASK},
        {"U=https://h/o?X-Amz-Signature=ab", "U=https://h/o?X-Amz-Signature=" SECRET_MASK},
        {"U=https://h/o?sv=2&sig=ab", "U=https://h/o?sv=2&sig=" SECRET_MASK},
        {"C=Uid=u;Pwd=p", "C=Uid=u;Pwd=" SECRET_MASK},
        {"C=UID=u;PWD=/p", "C=UID=u;PWD=" SECRET_MASK},
        {"C=Pwd=p;Uid=u", "C=Pwd=" SECRET_MASK},
        {"OLDPWD=/home/me", NULL},
        {"SIGNATURE=serving_default", NULL},
        {"U=https://h/o?page=2&design=b", NULL},
        {"PATH=/opt/keys:/bin", NULL},
        {"PWD=/home/me", NULL},
        {"MAX_TOKENS=512", NULL},
        {"TOKENIZERS_PARALLELISM=false", NULL},
        {"EMPTY_TOKEN=", NULL},
        {"no equals sign", NULL},
    };
    TABLE_EACH (pair, cases) {
        Buffer out = {0};
        secrets_mask_variable(&out, (*pair)[0]);
        assert_string_equal(buffer_text(&out), (*pair)[1] ? (*pair)[1] : (*pair)[0]);
        buffer_free(&out);
    }
}

static void secrets_in_commands(void **state)
{
    static const char *const cases[][2] = {
        {"curl -H Authorization: token x -s", "curl -H Authorization: " SECRET_MASK " -s"},
        {"t --password a b --lr 1", "t --password " SECRET_MASK " --lr 1"},
        {"curl -u bob:x", "curl -u " SECRET_MASK},
        {"python -c api_key = 'x'", "python -c api_key " SECRET_MASK},
        {"t ['--token','x'] y", "t ['--token'" SECRET_MASK " y"},
        {"wandb login 0123", "wandb login " SECRET_MASK},
        {"python -u t.py --max-tokens 5 --key=x",
         "python -u t.py --max-tokens 5 --key=" SECRET_MASK},
    };
    TABLE_EACH (pair, cases) {
        Buffer out = {0};
        secrets_mask_command(&out, (*pair)[0]);
        assert_string_equal(buffer_text(&out), (*pair)[1]);
        buffer_free(&out);
    }
}

static void expect_page(Page *page, const char *expected)
{
    Buffer text = {0};
    page_to_text(&text, page, 0);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
    page_free(page);
}

static void wide_characters_are_never_split(void **state)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    line_set_unicode(true);
    Line source = {0};
    line_add(&source, STYLE_GOOD, "a训练b");
    assert_int_equal(source.width, 6);

    Page page = {0};
    Line *part = page_add(&page);
    line_append_part(part, &source, 2, 2);
    line_add(part, STYLE_PLAIN, "|");
    line_append_part(page_add(&page), &source, 2, 9);
    line_add_clipped(page_add(&page), STYLE_PLAIN, "训练模型", 5);
    page_add_wrapped(&page, page_add(&page), STYLE_PLAIN, "one two 训练模型训", 1, 7);
    expect_page(&page, "  |\n 练b\n训练…\none two\n 训练模\n 型训\n");
    line_free(&source);
}

static void ascii_swaps_glyphs(void **state)
{
    line_set_unicode(false);
    Page page = {0};
    line_add(page_add(&page), STYLE_PLAIN, "━╸ 61°C 训…");
    assert_int_equal(page.lines.items[0].width, 9);
    expect_page(&page, "#| 61C ?~\n");
}

static void a_character_may_be_split_between_two_reads(void **state)
{
    /* A mark, "é", a rocket, half of another, and "!". */
    static const char file[] = "\xFF\xFE\xE9\0\x3D\xD8\x80\xDE\x3D\xD8!";
    for (size_t cut = 4; cut <= sizeof file; cut++) {
        Decoder decoder = {0};
        Buffer raw = {0};
        Buffer text = {0};
        buffer_add(&raw, file, cut);
        decoder_move(&decoder, &raw, &text);
        buffer_add(&raw, file + cut, sizeof file - cut);
        decoder_move(&decoder, &raw, &text);
        assert_string_equal(text.data, "é🚀\uFFFD!");
        decoder_reset(&decoder);
        buffer_free(&raw);
        buffer_free(&text);
    }
}

static void only_named_variables_are_kept(void **state)
{
    static const char environment[] =
        "JPY_API_TOKEN=x\0JPY_SESSION_NAME=a\0MASTER_KEY=x\0MASTER_PORT=1\0PMI_FD=x\0RANKING=x\0"
        "SLURM_JOB_ID_HET_GROUP_1=2\0SLURM_JOB_ID_HET_GROUP_KEY=x";
    static const char expected[] = "JPY_SESSION_NAME=a\0MASTER_PORT=1\0SLURM_JOB_ID_HET_GROUP_1=2";
    Buffer kept = {0};
    job_environment_keep(&kept, environment, sizeof environment);
    assert_int_equal(kept.length, sizeof expected);
    assert_memory_equal(kept.data, expected, sizeof expected);
    buffer_free(&kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_character_may_be_split_between_two_reads),
        cmocka_unit_test(only_named_variables_are_kept),
        cmocka_unit_test(cleaning),
        cmocka_unit_test(numbers),
        cmocka_unit_test(quantities),
        cmocka_unit_test(commands_lose_their_interpreter),
        cmocka_unit_test(commands_keep_their_difference),
        cmocka_unit_test(secrets),
        cmocka_unit_test(secrets_in_commands),
        cmocka_unit_test(wide_characters_are_never_split),
        cmocka_unit_test(ascii_swaps_glyphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Where a location leads and which credentials go with it. Nothing here opens a connection. */
#include "support/support.h"

#include "storage/azure/azure.h"

#include <stdlib.h>

#define KEYS "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=hush"
#define PRINCIPAL "AZURE_TENANT_ID=t", "AZURE_CLIENT_ID=c", "AZURE_CLIENT_SECRET=hush"
#define CONNECTION "AZURE_STORAGE_CONNECTION_STRING="

typedef struct example {
    const char *location;
    const char *expected; /* a URL, or words of the refusal */
    ig_azure_login login;
    const char *settings[5];
} example;

static const example resolved[] = {
    {"s3://lake/a b+c", "https://lake.s3.us-east-1.amazonaws.com/a%20b%2Bc", 0, {KEYS}},
    {"s3://my.lake/a",
     "https://s3.eu-west-1.amazonaws.com/my.lake/a",
     0,
     {KEYS, "AWS_REGION=eu-west-1\n"}},
    {"s3://lake/a",
     "https://lake.s3.cn-north-1.amazonaws.com.cn/a",
     0,
     {KEYS, "AWS_DEFAULT_REGION=cn-north-1"}},
    {"s3://lake/a",
     "http://127.0.0.1:9/base/lake/a",
     0,
     {KEYS, "AWS_ENDPOINT_URL=http://127.0.0.1:9/base/"}},
    {"az://lake/a",
     "https://acct.blob.core.windows.net/lake/a",
     IG_BY_KEY,
     {"AZURE_STORAGE_ACCOUNT=acct", "AZURE_STORAGE_KEY=hush"}},
    {"az://lake/a",
     "https://acct.blob.core.chinacloudapi.cn/lake/a",
     IG_BY_KEY,
     {CONNECTION "accountname=acct; AccountKey=hush==;EndpointSuffix=core.chinacloudapi.cn"}},
    {"az://lake/a",
     "https://127.0.0.1:9/lake/a",
     IG_BY_SAS,
     {CONNECTION "BlobEndpoint=https://127.0.0.1:9/;SharedAccessSignature=sig=hush"}},
    {"abfss://lake@acct.dfs.core.windows.net/a",
     "https://acct.blob.core.windows.net/lake/a",
     IG_BY_SAS,
     {"AZURE_STORAGE_SAS_TOKEN=?sig=hush"}},
    {"abfss://lake@acct.dfs.core.windows.net/a",
     "http://127.0.0.1:9/acct/lake/a",
     IG_BY_KEY,
     {CONNECTION "AccountName=acct;AccountKey=hush;BlobEndpoint=http://127.0.0.1:9/acct"}},
    {"abfss://lake@other.dfs.core.windows.net/a",
     "https://other.blob.core.windows.net/lake/a",
     IG_BY_TOKEN,
     {CONNECTION "AccountName=acct;AccountKey=hush;BlobEndpoint=http://127.0.0.1:9/acct",
      PRINCIPAL}},
    {"abfss://City Data@onelake.dfs.fabric.microsoft.com/city.Lakehouse/Files/a",
     "https://onelake.blob.fabric.microsoft.com/City%20Data/city.Lakehouse/Files/a",
     IG_BY_TOKEN,
     {"AZURE_STORAGE_ACCOUNT_KEY=hush", PRINCIPAL}},
    {"abfss://w@westus-onelake.dfs.fabric.microsoft.com/i/a",
     "https://westus-onelake.blob.fabric.microsoft.com/w/i/a",
     IG_BY_TOKEN,
     {PRINCIPAL}},
    {"az://w/i/a",
     "https://onelake.blob.fabric.microsoft.com/w/i/a",
     IG_BY_TOKEN,
     {"AZURE_STORAGE_ACCOUNT_NAME=onelake", PRINCIPAL}},
};

static const example refused[] = {
    {"s3://lake/a", "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", 0, {"AWS_ACCESS_KEY_ID=id"}},
    {"s3:///a", "names no bucket", 0, {KEYS}},
    {"s3://id:hush@lake/a", "s3://BUCKET/KEY", 0, {KEYS}},
    {"s3://lake/a", "AWS_REGION", 0, {KEYS, "AWS_REGION=host/"}},
    {"s3://lake/a",
     "AWS_ENDPOINT_URL must",
     0,
     {KEYS, "AWS_ENDPOINT_URL=https://id:hush@127.0.0.1"}},
    {"s3://lake/a", "AWS_ENDPOINT_URL must", 0, {KEYS, "AWS_ENDPOINT_URL=127.0.0.1:9"}},
    {"az://lake/a", "AZURE_STORAGE_ACCOUNT_NAME", 0, {PRINCIPAL}},
    {"az://lake/a", "AZURE_CLIENT_SECRET", 0, {"AZURE_STORAGE_ACCOUNT=acct", "AZURE_CLIENT_ID=c"}},
    {"abfss://lake@other.dfs.core.windows.net/a",
     "another account's",
     0,
     {CONNECTION "AccountName=acct;AccountKey=hush"}},
    {"abfss://lake@acct.dfs.core.windows.net.invalid/a", "an Azure location is", 0, {PRINCIPAL}},
    {"abfss://acct.dfs.core.windows.net/lake/a", "an Azure location is", 0, {PRINCIPAL}},
};

static ingest_error err;

static ingest_storage storage_for(const example *e)
{
    clearenv();
    for (size_t i = 0; i < IG_COUNT(e->settings) && e->settings[i]; i++)
        putenv((char *)e->settings[i]);
    ingest_storage storage;
    OK(*e->location == 's' ? ingest_storage_s3(&storage, &err)
                           : ingest_storage_azure(&storage, &err));
    return storage;
}

START_TEST(a_location_leads_to_its_server_with_the_right_credentials)
{
    const example *e = &resolved[_i];
    ingest_storage storage = storage_for(e);
    ig_object object;
    ingest_buffer url = {};
    OK(ig_object_at(storage.self, e->location, &object, &err));
    ig_buffer_text(&url, object.bucket->origin);
    ig_object_path(&url, &object);
    ck_assert_str_eq(url.data, e->expected);
    if (e->login)
        ck_assert_int_eq(ig_azure_login_for(storage.self, object.bucket->account), e->login);
    ingest_buffer_free(&url);
    storage.vtable->destroy(storage.self);
}

START_TEST(a_wrong_location_or_setting_is_explained_without_its_secret)
{
    const example *e = &refused[_i];
    ingest_storage storage = storage_for(e);
    ig_object object;
    FAILS(ig_object_at(storage.self, e->location, &object, &err), INGEST_ERR_CONFIG, e->expected);
    ck_assert_ptr_null(strstr(err.message, "hush"));
    storage.vtable->destroy(storage.self);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_location_leads_to_its_server_with_the_right_credentials, 0,
                        IG_COUNT(resolved));
    tcase_add_loop_test(tests, a_wrong_location_or_setting_is_explained_without_its_secret, 0,
                        IG_COUNT(refused));
}

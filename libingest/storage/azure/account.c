/* Which server a location means, and which credentials go there. */
#include "storage/azure/azure.h"

#include "base/text.h"

#include <stdio.h>

#define FABRIC ".fabric.microsoft.com"

/* The value of `name` in "Name=value;Other=value", or else `otherwise`. */
static const char *connection_field(ig_azure *azure, const char *text, const char *name,
                                    const char *otherwise)
{
    size_t length = strlen(name);
    while (text && *(text += strspn(text, "; \t\r\n"))) {
        size_t size = strcspn(text, ";\r\n");
        if (size > length + 1 && ig_equal_fold(text, name, length) && text[length] == '=')
            return ig_arena_copy(&azure->remote.arena, text + length + 1, size - length - 1);
        text += size;
    }
    return otherwise;
}

void ig_azure_read_settings(ig_azure *azure)
{
    ig_remote *remote = &azure->remote;
    const char *text = ig_remote_setting(remote, "AZURE_STORAGE_CONNECTION_STRING");
    azure->account = connection_field(
        azure, text, "AccountName",
        ig_remote_setting(remote, "AZURE_STORAGE_ACCOUNT_NAME AZURE_STORAGE_ACCOUNT"));
    azure->endpoint = connection_field(
        azure, text, "BlobEndpoint",
        ig_remote_setting(remote, "AZURE_STORAGE_ENDPOINT AZURE_STORAGE_SERVICE_ENDPOINT"));
    azure->protocol = connection_field(azure, text, "DefaultEndpointsProtocol", "https");
    azure->suffix = connection_field(azure, text, "EndpointSuffix", "core.windows.net");
    azure->key = connection_field(azure, text, "AccountKey", nullptr);
    azure->sas = connection_field(azure, text, "SharedAccessSignature", nullptr);
    if (!azure->key && !azure->sas) {
        azure->key = ig_remote_setting(
            remote, "AZURE_STORAGE_ACCOUNT_KEY AZURE_STORAGE_KEY AZURE_STORAGE_ACCESS_KEY");
        azure->sas = ig_remote_setting(remote, "AZURE_STORAGE_SAS_TOKEN AZURE_STORAGE_SAS_KEY");
    }
    if (azure->sas && *azure->sas == '?')
        azure->sas++;

    ig_principal *principal = &azure->principal;
    principal->tenant = ig_remote_setting(remote, "AZURE_TENANT_ID AZURE_STORAGE_TENANT_ID");
    principal->client = ig_remote_setting(remote, "AZURE_CLIENT_ID AZURE_STORAGE_CLIENT_ID");
    principal->secret =
        ig_remote_setting(remote, "AZURE_CLIENT_SECRET AZURE_STORAGE_CLIENT_SECRET");
    principal->authority = ig_remote_setting(remote, "AZURE_AUTHORITY_HOST");
    if (!principal->authority)
        principal->authority = "login.microsoftonline.com";
    remote->http.trusted = ig_remote_setting(remote, "SSL_CERT_FILE");
}

/* A key or SAS that was given for one account is never sent to another. OneLake has no keys. */
ig_azure_login ig_azure_login_for(const ig_azure *azure, const char *account)
{
    const ig_principal *principal = &azure->principal;
    bool has_principal = principal->tenant && principal->client && principal->secret;
    bool onelake = strcmp(account, "onelake") == 0;
    bool own = azure->account ? strcmp(azure->account, account) == 0 : !onelake || !has_principal;
    if (own && azure->key && *account && !onelake)
        return IG_BY_KEY;
    if (own && azure->sas)
        return IG_BY_SAS;
    return has_principal ? IG_BY_TOKEN : IG_NO_LOGIN;
}

/* Locations also come out of tables that others wrote, so a token goes only to Azure's hosts. */
static bool is_azure_host(const ig_azure *azure, const char *host)
{
    const char *const suffixes[] = {"core.windows.net", "core.chinacloudapi.cn",
                                    "core.usgovcloudapi.net", &FABRIC[1], azure->suffix};
    size_t size = strlen(host);
    for (size_t i = 0; i < IG_COUNT(suffixes); i++) {
        size_t length = strlen(suffixes[i]);
        if (size > length && host[size - length - 1] == '.' &&
            strcmp(host + size - length, suffixes[i]) == 0)
            return ig_is_host_text(host);
    }
    return false;
}

static ingest_status no_login(const ig_azure *azure, const char *account, ingest_error *err)
{
    bool for_another = azure->account && (azure->key || azure->sas);
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "no credentials for the Azure account \"%s\"%s: set "
                       "AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_ACCOUNT_KEY, "
                       "AZURE_STORAGE_SAS_TOKEN, or all of AZURE_TENANT_ID, AZURE_CLIENT_ID and "
                       "AZURE_CLIENT_SECRET",
                       account, for_another ? " (the key or SAS is another account's)" : "");
}

/* `host` is NULL for the account of the settings. */
static ingest_status place(ig_bucket *bucket, const char *host, ingest_error *err)
{
    const ig_azure *azure = (const ig_azure *)bucket->remote;
    ig_arena *arena = &bucket->remote->arena;
    const char *endpoint;
    const char *dfs = host ? strstr(host, ".dfs.") : nullptr;
    if (azure->endpoint && (!azure->account || strcmp(azure->account, bucket->account) == 0))
        endpoint = azure->endpoint;
    else if (dfs)
        endpoint = ig_arena_format(arena, "https://%.*s.blob.%s", (int)(dfs - host), host, dfs + 5);
    else if (host)
        endpoint = ig_arena_format(arena, "https://%s", host);
    else if (strcmp(bucket->account, "onelake") == 0)
        endpoint = "https://onelake.blob" FABRIC;
    else
        endpoint = ig_arena_format(arena, "%s://%s.blob.%s", azure->protocol, bucket->account,
                                   azure->suffix);
    return ig_bucket_place(bucket, endpoint, true, "BlobEndpoint or AZURE_STORAGE_ENDPOINT", err);
}

ingest_status ig_azure_resolve(ig_bucket *bucket, const char *authority, ingest_error *err)
{
    const ig_azure *azure = (const ig_azure *)bucket->remote;
    const char *at = strrchr(authority, '@');
    char host[256];
    char account[sizeof host];
    snprintf(host, sizeof host, "%s", at ? at + 1 : "");
    for (char *c = host; *c; c++)
        *c = ig_lower(*c);

    if (at ? at == authority || !is_azure_host(azure, host) : strchr(authority, '.') != nullptr)
        return ingest_fail(
            err, INGEST_ERR_CONFIG,
            "an Azure location is az://CONTAINER/PATH, abfss://CONTAINER@ACCOUNT.dfs."
            "core.windows.net/PATH or abfss://WORKSPACE@onelake.dfs" FABRIC
            "/ITEM/PATH; another server goes in AZURE_STORAGE_ENDPOINT");
    if (!at && (azure->account ? !ig_is_host_text(azure->account) : !azure->endpoint))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "no account for az://%s: set AZURE_STORAGE_CONNECTION_STRING with "
                           "AccountName, or AZURE_STORAGE_ACCOUNT_NAME",
                           authority);
    if (!at)
        snprintf(account, sizeof account, "%s", azure->account ? azure->account : "");
    else if (ig_ends_with_fold(host, strlen(host), FABRIC))
        snprintf(account, sizeof account, "onelake");
    else
        snprintf(account, sizeof account, "%.*s", (int)strcspn(host, "."), host);
    if (ig_azure_login_for(azure, account) == IG_NO_LOGIN)
        return no_login(azure, account, err);

    ig_arena *arena = &bucket->remote->arena;
    bucket->account = ig_arena_text(arena, account);
    bucket->name =
        ig_arena_copy(arena, authority, at ? (size_t)(at - authority) : strlen(authority));
    if (!bucket->account || !bucket->name)
        return ig_no_memory(err);
    return place(bucket, at ? host : nullptr, err);
}

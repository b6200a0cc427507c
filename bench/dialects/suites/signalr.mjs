import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { HttpTransportType, HubConnectionBuilder, LogLevel } from "@microsoft/signalr";
import { casesOn, freePort, recorded, start } from "./harness.mjs";

const { INSTALLED, SCRATCH } = process.env;
const dotnet = `${INSTALLED}/dotnet/lib/dotnet/dotnet`;
const STORE = `${SCRATCH}/store`;
mkdirSync(STORE);
Object.assign(process.env, { STORE, DOTNET_CLI_HOME: SCRATCH, DOTNET_CLI_TELEMETRY_OPTOUT: "1", DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1" });

// The SDK holds all that this needs, so NuGet is left with no source to ask.
const [major] = execFileSync(dotnet, ["--version"]).toString().split(".");
const properties = `<TargetFramework>net${major}.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings><Nullable>enable</Nullable><UseAppHost>false</UseAppHost><NuGetAudit>false</NuGetAudit>`;
writeFileSync(`${SCRATCH}/hub.csproj`, `<Project Sdk="Microsoft.NET.Sdk.Web"><PropertyGroup>${properties}</PropertyGroup></Project>`);
writeFileSync(`${SCRATCH}/nuget.config`, "<configuration><packageSources><clear/></packageSources></configuration>");
copyFileSync("signalr_hub.cs", `${SCRATCH}/hub.cs`);
execFileSync(dotnet, ["build", "--disable-build-servers", "-o", "out"], { cwd: SCRATCH, stdio: ["ignore", 2, 2] });

const port = await freePort();
await start(port, dotnet, [`${SCRATCH}/out/hub.dll`, "--urls", `http://127.0.0.1:${port}`]);
const url = `${await recorded(port)}/hub`;
const noteCase = casesOn(() => readdirSync(STORE));
const hub = new HubConnectionBuilder().withUrl(url, HttpTransportType.WebSockets).configureLogging(LogLevel.None).build();

await noteCase("connect", 0, () => hub.start());
await noteCase("add", 1, () => hub.invoke("AddNote", "a"));
await noteCase("duplicate", 1, () => hub.invoke("AddNote", "a"));
await noteCase("returns-success", 1, () => hub.invoke("SaveNote", "b"));
await noteCase("returns-failure", 1, () => hub.invoke("SaveNote", "b"));
await noteCase("unknown-method", 1, () => hub.invoke("RenameNote", "b"));
await noteCase("get", 0, () => hub.invoke("GetNote", "c"));
process.exit();

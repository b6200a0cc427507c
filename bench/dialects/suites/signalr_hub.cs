// A hub whose store is a folder with a file for each note.
using Microsoft.AspNetCore.SignalR;

var builder = WebApplication.CreateBuilder(args);
builder.Services.AddSignalR();
var app = builder.Build();
app.MapHub<Notes>("/hub");
app.Run();

public class Notes : Hub
{
    static string PathOf(string title) => Path.Combine(Environment.GetEnvironmentVariable("STORE")!, title);

    public void AddNote(string title)
    {
        if (File.Exists(PathOf(title))) throw new HubException("That title is taken");
        File.WriteAllText(PathOf(title), "");
    }

    public object SaveNote(string title)
    {
        if (File.Exists(PathOf(title))) return new { IsSuccess = false, ErrorMessage = "That title is taken" };
        AddNote(title);
        return new { IsSuccess = true, ErrorMessage = (string?)null };
    }

    public bool GetNote(string title) => File.Exists(PathOf(title));
}
